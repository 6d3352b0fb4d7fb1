from marketsim import theory


def test_the_four_checks_pass():
    checks = theory.theory_checks()
    assert len(checks) == 4
    assert [check for check in checks if not check.passed] == []


def test_the_table_gives_status_1_if_a_check_fails(monkeypatch, capsys):
    checks = [theory.Check("near", 1, 1.1, 0.2, True)]
    monkeypatch.setattr(theory, "theory_checks", lambda: checks)
    assert theory.main() == 0
    checks.append(theory.Check("far", 1, 2, 0.2, False))
    assert theory.main() == 1
    assert "FAILED" in capsys.readouterr().out


def test_dividends_that_fall_short_of_value_fail(monkeypatch):
    real = theory.value_path

    def stingy(*arguments):
        path = real(*arguments)
        path.dividend[:] = [paid * 0.97 for paid in path.dividend]
        return path

    monkeypatch.setattr(theory, "value_path", stingy)
    assert not theory.discounted_dividends(paths=100).passed
