def pytest_configure(config):
    config.addinivalue_line("markers", "untimed: may share the GPU with other tests")
