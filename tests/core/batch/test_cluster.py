"""`pfcad batch --scheduler`, on a local Dask cluster."""

import shutil


def test_a_cluster_may_start_with_no_workers(pfcad, plan, tmp_path):
    from distributed import LocalCluster

    (jobs := tmp_path / "jobs").mkdir()
    shutil.move(plan, jobs)
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=0, threads_per_worker=1, **local) as cluster:
        words = "batch", jobs, "-o", tmp_path / "out", "--solver", "search"
        words += "--scheduler", cluster.scheduler_address
        result = pfcad(*words, "--time-limit", 0.5)
        assert result.exit_code == 1 and "no worker came in 0.5 s" in result.stderr
        cluster.adapt(minimum=0, maximum=1)
        assert pfcad(*words).stdout.endswith("1 sure, 0 to review, 0 failed\n")
