"""Fetching the backbone's weights, from a stand-in for the model hub."""

import http.server
import threading

from pf_cad_plugins.photos.backbone import REVISION
from renders import photo, stage


def test_a_hub_that_is_down_is_asked_once_and_for_the_pinned_revision(python, tmp_path):
    asked = []

    class Down(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)  # and the connection closes with no answer

    for name in "abc":
        photo(stage())[0].save(tmp_path / f"{name}.png")
    with http.server.HTTPServer(("127.0.0.1", 0), Down) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        result = python(
            *("-m", "pf_cad", "layout", tmp_path, "-o", tmp_path / "out"),
            HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}",
            HF_HUB_CACHE=str(tmp_path / "hub"),
            HF_HUB_OFFLINE="",
            no_proxy="127.0.0.1",
        )
        hub.shutdown()
    assert result.returncode == 3 and result.stdout.count("only the lines were used") == 3
    assert asked == [f"/facebook/dinov2-small/resolve/{REVISION}/model.safetensors"]
