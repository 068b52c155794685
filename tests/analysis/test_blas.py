from threadpoolctl import threadpool_info, threadpool_limits

from earwitness.analysis import blas


def threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_overlapping_limits_end_with_the_last_and_give_the_callers_setting_back():
    import scipy.linalg  # noqa: F401

    blas._libraries.cache_clear()
    first, second = blas.one_thread(), blas.one_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == {2}
