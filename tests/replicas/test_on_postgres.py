"""Tests from elsewhere, run again on Postgres, where writers do not take turns."""

# ruff: noqa: F401

from tests.builtin.test_memory import test_notes_are_capped_in_size_and_count
from tests.runs.test_approvals import (
    test_a_cell_that_had_written_is_not_run_again_after_a_restart,
    test_every_click_gets_an_answer_and_the_run_resumes_once,
)
from tests.runs.test_budgets import test_twenty_racing_runs_stay_within_the_ceiling_and_use_most_of_it
from tests.runs.test_ledger import (
    test_five_holds_at_9_90_of_10_stay_within_10,
    test_the_migrations_make_the_tables_that_the_code_uses,
)
from tests.runs.test_loop import test_the_requesters_mention_steers_the_run_and_anyone_elses_is_its_own
from tests.runs.test_storage import test_a_late_turn_stores_about_as_much_as_the_first
from tests.runs.test_subagents import test_subagents_share_the_runs_ceiling
from tests.slack.test_spend import test_a_statement_agrees_with_the_ledger_across_days_and_top_ups
from tests.teaching.test_learning import (
    test_a_skill_runs_on_a_fresh_disk_and_its_change_is_a_diff_that_goes_stale,
)
from tests.test_mention import test_total_by_city_with_a_chart
