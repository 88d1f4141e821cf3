from contextlib import closing
from http.client import HTTPConnection

import pytest

from support.running import run


def get(server, path, method="GET", **headers):
    with closing(HTTPConnection(*server.server_address)) as connection:
        connection.request(method, path.replace("TOKEN", server.token), headers=headers)
        response = connection.getresponse()
        response.read()
        return response


def test_the_page_is_on_loopback_and_closed_to_other_sites(serve):
    server = serve("not-begun")
    response = get(server, "/TOKEN/")
    assert server.server_address[0] == "127.0.0.1" and response.status == 200
    assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
    assert not [name for name in response.headers if name.lower().startswith("access-control")]
    assert serve("not-begun").token != server.token


@pytest.mark.parametrize(
    "path, headers",
    [
        ("/", {}),
        ("/setting", {}),
        ("/guess/setting", {}),
        ("/TOKEN/setting", {"Host": "other.example"}),
        ("/TOKEN/setting", {"Host": "127.0.0.1.other.example"}),
        ("/TOKEN/setting", {"Origin": "http://other.example"}),
        ("/TOKEN/main.js", {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}),
    ],
)
def test_a_request_from_anything_but_the_page_is_refused(serve, path, headers):
    assert get(serve("not-begun"), path, **headers).status == 403


def test_it_serves_no_other_file_and_takes_no_orders(serve):
    server = serve(run("virtual", topology={"n": 4}).folder)
    assert get(server, "/TOKEN/robot?replicate=0&robot=3&time=1").status == 404  # no news yet
    assert get(server, "/TOKEN/news?replicate=0&first=0").status == 200
    assert get(server, "/TOKEN/robot?replicate=0&robot=3&time=1").status == 200
    for name in (
        "run.json",
        "../server.py",
        "news?replicate=x",
        "robot?replicate=0&robot=4&time=1",
    ):
        assert get(server, f"/TOKEN/{name}").status == 404
    assert get(server, "/TOKEN/news", "POST").status == 501
