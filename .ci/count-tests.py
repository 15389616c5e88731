#!/usr/bin/python3
"""Prints how many tests of a JUnit report passed and how many failed."""
import sys
from xml.etree import ElementTree

outcomes: list[set[str]] = [{part.tag for part in case} for case in ElementTree.parse(sys.argv[1]).iter("testcase")]
ran = [outcome for outcome in outcomes if "skipped" not in outcome]
failed = sum(bool(outcome & {"failure", "error"}) for outcome in ran)
print(len(ran) - failed, failed)
