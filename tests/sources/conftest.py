import pytest


@pytest.fixture
def put(tmp_path):
    """Create files under tmp_path. Listing goes by names and first bytes, so a stub will do."""

    def create(*names, content=b"\xff\xd8\xff\xe0 a photo"):
        for name in names:
            path = tmp_path / name
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            except OSError:
                pytest.skip(f"this file system refuses the name {name!a}")
        return path

    return create
