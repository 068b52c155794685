import pytest
from commands import Commands


@pytest.fixture(scope="session")
def answers(tmp_path_factory):
    """400 listeners' answers to one trial."""
    path = tmp_path_factory.mktemp("answers") / "answers.csv"
    rows = "".join(f"L{number},a1,a2,A,A,same\n" for number in range(400))
    path.write_text(f"listener,stimulus_a,stimulus_b,speaker_a,speaker_b,response\n{rows}")
    return path


@pytest.fixture(scope="session")
def pilot(answers):
    earwitness = Commands(answers.parent / "store")
    earwitness("ingest", "responses", answers, "--study", "pilot")
    return earwitness
