import pytest
from running import Server, assert_stored_as_clicked
from scripted import Scripted

# Playwright's defaults for these need a command that Debian's Firefox lacks.
NO_EMULATION = dict.fromkeys(("color_scheme", "reduced_motion", "forced_colors", "contrast"), "null")


@pytest.mark.slow
def test_one_pass_of_each_task(runnable, lab_inputs, firefox):
    with Server(runnable) as server:
        listener = Scripted(firefox.new_page(**NO_EMULATION), 4)
        listener.page.set_default_timeout(60_000)
        listener.open(server.address)
        assert listener.take_part() == "finished"
    assert_stored_as_clicked(runnable, lab_inputs, listener)
