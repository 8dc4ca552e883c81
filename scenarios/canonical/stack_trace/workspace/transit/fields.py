"""Parsers for the fields of the input files."""

from datetime import datetime, timedelta


def parse_code(text):
    return text.strip().upper()


def parse_timestamp(text):
    return datetime.strptime(text.strip(), "%Y-%m-%d %H:%M")


def parse_offset(text):
    hours, _, minutes = text.strip().partition(":")
    return timedelta(hours=int(hours), minutes=int(minutes or 0))
