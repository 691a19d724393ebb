-- A store in format 1. The test fills in {repository} and {base}.
CREATE TABLE records (
    repository BLOB, kind TEXT, key BLOB, value TEXT, stored_at REAL,
    PRIMARY KEY (repository, kind, key));
PRAGMA user_version = 1;
WITH sample (kind, key, value) AS (VALUES
    ('dismissal', 'aaaaaa', '{"finding": {"id": "aaaaaa", "source": "reviewer", "severity": "required", "path": "shop/prices.py", "line": 3, "title": "The rate is unnamed.", "evidence": "RATE = 10", "rule": "", "dismissed": null}, "reason": "It is named"}'),
    ('dismissal', 'tests/test_prices.py::test_free_stays_free', '{"source": "predicted", "evidence_key": "0123456789abcdef", "reason": "I ran it"}'),
    ('result', '0123456789abcdef0123 tests/test_cart.py::test_total', '[true, 95, false]'),
    ('rounds', 'work tree main {base}', '[{"number": 1, "content": "an earlier fingerprint", "task": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", "findings": [{"id": "bbbbbb", "source": "reviewer", "severity": "required", "path": "shop/prices.py", "line": 12, "title": "The cut is added.", "evidence": "return price + cut", "rule": "", "dismissed": null}], "lines": {"shop/prices.py": [1, 2, 3]}}]'))
INSERT INTO records
SELECT CAST('{repository}' AS BLOB), kind, CAST(key AS BLOB), value, 1798900000 FROM sample;
