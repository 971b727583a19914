"""Reads pprof's profile.proto from standard input, and prints its totals and functions as JSON."""

import collections
import io
import json
import sys


def varint(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (varint(stream) << 7)


def fields(data):
    stream = io.BytesIO(data)
    found = collections.defaultdict(list)
    while stream.tell() < len(data):
        tag, value = varint(stream), varint(stream)
        found[tag >> 3].append(stream.read(value) if tag & 7 == 2 else value)
    return found


profile = fields(sys.stdin.buffer.read())
strings = [text.decode() for text in profile[6]]
types = [strings[fields(entry)[1][0]] for entry in profile[1]]
totals = map(sum, zip(*(fields(sample)[2] for sample in profile[2])))
functions = [strings[fields(entry)[2][0]] for entry in profile[5]]
json.dump({"totals": dict(zip(types, totals)), "functions": functions}, sys.stdout)
