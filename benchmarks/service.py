"""Requests per second and latency of the HTTP API, on a server of its own on 127.0.0.1: service.py [SECONDS]."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import polars as pl
from measuring import serving

import peerage

GRADE, PEERLOGIC = "/v1/grade", "/calculations/reputation_algorithms"
CLIENTS = 4
MOST_REQUESTS = 5000


def course(students, reviews=4, **options):
    tables = peerage.simulate(students=students, reviews=reviews, peer_max=100, whole_marks=True).tables
    rows = (f'"{kind}":{tables[kind].write_json()}' for kind in ("reviews", "staff"))
    return json.dumps({"scale": [0, 100], **options})[:-1].encode() + f",{','.join(rows)}}}".encode()


def expertiza(students):
    reviews = pl.DataFrame(json.loads(course(students))["reviews"])
    request = {}
    for grader, submission, score in reviews.select("grader", "submission", "score").iter_rows():
        request.setdefault(f"submission{submission}", {})[f"stu{grader}"] = score
    return json.dumps(request).encode()


def post(port, path, body, goes_on=lambda: False, most=1):
    """The seconds that each of a row of requests took."""
    seconds = []
    with closing(HTTPConnection("127.0.0.1", port, timeout=300)) as connection:
        while not seconds or (goes_on() and len(seconds) < most):
            began = time.perf_counter()
            connection.request("POST", path, body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            text = reply.read()
            assert reply.status == 200, text
            seconds.append(time.perf_counter() - began)
    return seconds


def measure(name, port, path, body, clients, goes_on):
    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        rows = pool.map(lambda _: post(port, path, body, goes_on, MOST_REQUESTS // clients), range(clients))
        seconds = np.concatenate(list(rows))
    rate, (median, worst) = len(seconds) / (time.perf_counter() - began), 1000 * np.percentile(seconds, [50, 99])
    print(f"{name:44} {clients:7} {len(seconds):8} {rate:8.1f} {median:9.0f} {worst:7.0f}", flush=True)


def lasting(seconds):
    end = time.perf_counter() + seconds
    return lambda: time.perf_counter() < end


def main(seconds):
    cases = {
        "Peerlogic, 100 students": (PEERLOGIC, expertiza(100)),
        "Peerlogic, 500 students": (PEERLOGIC, expertiza(500)),
        "auto, 100 students": (GRADE, course(100)),
        "auto, 500 students": (GRADE, course(500)),
    }
    large = course(250_000)
    print(f"{'Request':44} Clients Requests   Each s Median ms  99% ms")
    with serving("--api") as address, ThreadPoolExecutor(1) as background:
        port = urlsplit(address).port
        post(port, *cases["auto, 100 students"])
        for name, (path, body) in cases.items():
            for clients in (1, CLIENTS):
                measure(name, port, path, body, clients, lasting(seconds))
        waiting = background.submit(post, port, GRADE, large)
        name = "auto, 500 students"
        measure(f"{name}, beside a large one", port, *cases[name], 1, lambda: not waiting.done())
        print(f"The large one, 1,000,000 reviews in {len(large) / 2**20:.0f} MiB, took {waiting.result()[0]:.1f} s.")
    print(f"Load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 10)
