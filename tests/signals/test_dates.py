from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memsieve.signals.dates import lapses_after


@pytest.mark.parametrize(
    ("text", "days_until_it_happens"),
    [
        ("Has a blood test tomorrow at 9:00", 1),
        ("Tomorrow is the launch", 1),
        ("Sees Dr. Okafor tomorrow at 9 a.m. in Leeds", 1),
        ("Flies to Oslo the day after tomorrow", 2),
        ("Booked a table for tomorrow", 1),
        ("i have an exam tomorrow . wish me luck", 1),
        ("Is working from home today", 0),
        ("Dinner with Sam tonight", 0),
        ("The office is closed this Friday", 6),
        ("Is going hiking this weekend", 6),
        ("next week", 13),
        ("Has a job interview next Tuesday", 13),
        ("User is travelling to Rome next month", 61),
        ("The report is due in 3 days", 3),
        ("Her exam is in two weeks", 14),
    ],
)
def test_a_passing_plan_lapses_some_days_after_its_date(text, days_until_it_happens):
    lapse = lapses_after(text)
    assert timedelta(days_until_it_happens + 1) < lapse < timedelta(days_until_it_happens + 14)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Is allergic to penicillin",
        "Was diagnosed with diabetes yesterday",
        "Was diagnosed with diabetes today",
        "Adopted a dog this week",
        "Reads USA Today",
        "Enjoyed The Day After Tomorrow",
        'Signs off with "see you tomorrow"',
        "Always plans tomorrow's meals the night before",
        "Starting tomorrow, deploys need two approvals",
        "Her birthday is tomorrow",
        "Is allergic to penicillin. Has a blood test tomorrow.",
        "Is diabetic and has a check-up next week",
        "Ran the marathon in 4 hours",
        "Can finish a novel in two days",
        "Tokens expire in 30 days",
        "Lives next to the station",
        "Invoices are paid the next month",
        "Has a blood test on 12 March",
        "The meeting is tomorrow. " * 20,
    ],
)
def test_a_lasting_fact_never_lapses(text):
    assert lapses_after(text) is None


@settings(derandomize=True, max_examples=200)
@given(st.lists(st.sampled_from(["tomorrow", "in", "next", "0", "999", "days", "is", ".", "٣"])))
def test_any_mix_of_date_words_gives_none_or_a_time_ahead(words):
    lapse = lapses_after(" ".join(words))
    assert lapse is None or lapse > timedelta(0)
