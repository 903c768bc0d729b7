#!/usr/bin/env bash
# Build the bundle, unpack its archive elsewhere, and use it with nothing on its PATH.
source "$(dirname "$0")/common.sh"

step "The bundle"
rm -f dist/policy-studio-*-linux-*.tar.gz
uv run python packaging/build.py 2>&1 | tee "$scratch/built"
if grep -qF "No licence was found" "$scratch/built"; then fail "The bundle lacks a licence."; fi

mkdir "$scratch/My programs" "$scratch/empty" "$scratch/home"
tar -xzf dist/policy-studio-*-linux-*.tar.gz -C "$scratch/My programs"
bundle="$scratch/My programs/policy-studio"
bare=(env -i PATH="$scratch/empty" HOME="$scratch/home" LANG=C.UTF-8)
bundled() { "${bare[@]}" "$bundle/policy-studio" "$@"; }
cd "$scratch"

step "The bundle's commands"
grep -qF "GNU LESSER GENERAL PUBLIC LICENSE" "$bundle/THIRD-PARTY.txt"
expect 0 "Reports, each verified" bundled demo --no-window --out demo
expect 0 '"valid": true' bundled verify demo/decision-*.pdf --json
cat >clash.policy <<'POLICY'
A claim has an amount (money in USD).
A claim is payable if the claim's amount is at most $100.
A claim is not payable if the claim's amount is at least $100.
POLICY
expect 1 '"kind": "conflict"' bundled analyze clash.policy --seconds 300 --json
cat >zoned.policy <<'POLICY'
Times are in Europe/Berlin.
The deadline is 2026-07-01T09:00.
POLICY
expect 0 '2026-07-01T09:00:00+02:00' bundled ask zoned.policy "What is the deadline?" --json
echo 'An analysis has a city (text).' >encoded.policy
printf 'analysis,city\r\nA1,Gen\350ve\r\n' >analyses.csv
expect 0 'Genève' bundled ask encoded.policy "What is the city of A1?" --data analyses.csv
expect 2 'pip install ".[lab]"' bundled lab proofs

step "The bundle's audit pack"
bundled export demo/decisions.db 1 --out pack.zip
expect 0 '"valid": true' bundled verify pack.zip --json
"$root/.venv/bin/python" -m zipfile -e pack.zip pack
(cd pack && "$root/.venv/bin/python" -I -S checker.pyz)

step "The bundle's window"
mkdir window
cp -r demo/expenses.policy demo/data window
"$root/.venv/bin/python" "$root/.ci/drive_window.py" "$bundle" window/expenses.policy "${bare[@]}"
expect 0 '"valid": true' bundled verify window/decisions.db --json
