"""The one jar gates unchanged jobs, however it is attached and wherever they run."""

import socket
import subprocess
import sys
import time

import pytest
from conftest import EXTENSION, JOBS, PLUGIN, QUICK_JVM, SPARK_3, SPARK_4, slow, spark_home

REFUSAL = "Contract violation: launch@1.10 refuses the write to file:"
PYTHON_JOB = JOBS / "good_then_bad.py"


def assert_good_passed_and_bad_was_refused(launcher, status, output):
    assert status != 0 and REFUSAL in output and "[OUTPUT_FIELD_TYPE_MISMATCH]" in output, output
    assert launcher.rows("out_good") == [{"id": 0}, {"id": 1}]
    assert launcher.rows("out_bad") is None


@pytest.mark.parametrize("language", ["python", slow("java")])
@pytest.mark.parametrize(
    ("version", "switch"),
    [(SPARK_3, EXTENSION), (SPARK_4, PLUGIN), slow(SPARK_3, PLUGIN), slow(SPARK_4, EXTENSION)],
)
def test_either_switch(launcher, java_job, version, switch, language):
    job = java_job if language == "java" else [PYTHON_JOB]

    status, output = launcher.submit(version, switch, *job)

    assert_good_passed_and_bad_was_refused(launcher, status, output)


@pytest.mark.slow
def test_both_switches_act_once_on_a_cluster_of_several_processes(launcher):
    conf = {**PLUGIN, **EXTENSION, "spark.executor.extraJavaOptions": QUICK_JVM}

    status, output = launcher.submit(
        SPARK_3,
        conf,
        PYTHON_JOB,
        master="local-cluster[2,1,1024]",
        env={"SPARK_SCALA_VERSION": "2.12", "SPARK_WORKER_DIR": str(launcher.folder / "work")},
    )

    assert_good_passed_and_bad_was_refused(launcher, status, output)
    assert output.count("passed the write to") == output.count("Invaract is on") == 1


@pytest.mark.slow
def test_a_connect_client_gets_the_refusal(launcher):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    conf = {
        **PLUGIN,
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
    }
    main = ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    env = launcher.environment(SPARK_4)
    server = subprocess.Popen(launcher.command(SPARK_4, conf, *main), cwd=launcher.folder, env=env)
    try:
        wait_for_port(port, server)
        client = subprocess.run(
            [sys.executable, JOBS / "connect_client.py", f"sc://127.0.0.1:{port}"],
            env={**env, "PYTHONPATH": str(spark_home(SPARK_4).parent)},
            capture_output=True,
            text=True,
            timeout=300,
        )
    finally:
        server.kill()
        server.wait()

    assert_good_passed_and_bad_was_refused(launcher, client.returncode, client.stderr)
    assert "fix: Cast it" in client.stderr


def wait_for_port(port, server):
    for _ in range(600):
        assert server.poll() is None, "the server has exited"
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.3)
    pytest.fail("the server is not listening")
