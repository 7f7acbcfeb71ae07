import jax
import numpy as np
import pytest

from peerage.methods.neural import cache


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda *_, **__: tmp_path / "peerage")
    return tmp_path / "peerage"


@pytest.fixture(autouse=True)
def configure():
    """Start from JAX's defaults, whatever the environment says."""
    defaults = {"jax_compilation_cache_dir": None, "jax_enable_compilation_cache": True}
    previous = {name: jax.config.values[name] for name in defaults}
    cache._configure(defaults)
    yield cache._configure
    cache._configure(previous)


def compile_afresh():
    with cache.compilation_cached():
        assert int(jax.jit(lambda x: x + 1)(np.int32(1))) == 2


def test_compiled_code_is_stored_and_found_again(folder, caplog):
    before = dict(jax.config.values)
    compile_afresh()
    with jax.log_compiles():
        compile_afresh()
    assert len(list((folder / "jax").iterdir())) == 1
    assert "cache hit" in caplog.text
    assert jax.config.values == before


def test_the_users_own_folder_is_kept(folder, configure, tmp_path):
    configure({"jax_compilation_cache_dir": str(tmp_path / "mine")})
    with cache.compilation_cached():
        assert jax.config.jax_compilation_cache_dir == str(tmp_path / "mine")
    assert not folder.exists()


def test_the_cache_can_be_turned_off(folder, configure):
    configure({"jax_enable_compilation_cache": False})
    compile_afresh()
    assert not folder.exists()


@pytest.mark.filterwarnings("error")
def test_a_folder_that_cannot_be_made_is_no_error(folder):
    folder.write_text("a file is in the way")
    compile_afresh()
