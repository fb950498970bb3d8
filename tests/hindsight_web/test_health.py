from memory import inference


def test_a_process_with_no_broker_lives_but_is_not_ready(bank, settings):
    inference.warm_up()
    assert bank.client.get("/health/ready").status_code == 200
    settings.REDIS_URL = "unix:///nowhere/redis.sock"
    ready = bank.client.get("/health/ready")
    assert (ready.status_code, ready.json()["broker"]) == (503, "unreachable")
    assert bank.client.get("/health").status_code == 200
