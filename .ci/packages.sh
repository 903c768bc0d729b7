#!/usr/bin/env bash
# Install the package in each way that the manual gives, and use it outside the checkout.
source "$(dirname "$0")/common.sh"

step "The wheel and the source package"
uv build --quiet --sdist --wheel --out-dir "$scratch/built"
# The locked versions, so that no new release of a library can change the result.
uv export --quiet --locked --no-hashes --no-emit-project --no-dev --extra lab --output-file "$scratch/locked.txt" >/dev/null
# A repository of its own, since a shallow clone cannot be fetched from.
git init --quiet "$scratch/repository"
git archive HEAD | tar -x -C "$scratch/repository"
git -C "$scratch/repository" add --all
git -C "$scratch/repository" -c user.name=CI -c user.email=ci@example.invalid commit --quiet --no-gpg-sign --message Copy

cd "$scratch"
export POLICY_STUDIO_HOME="$scratch/settings"
unset PYTHONPATH

try() {
  step "Installed from the $1"
  uv venv --quiet --python "$root/.venv/bin/python" "$1"
  uv pip install --quiet --python "$1/bin/python" --constraints locked.txt "$2"
  expect 0 "Reports, each verified" "$1/bin/policy-studio" demo --no-window --out "$1/demo"
  "$1/bin/python" - <<'PYTHON'
from policy_studio.gui.help.pages import page, titles

assert "<img" in page("README.md").html and len(titles()) > 1
assert all(page(path).sections for path in titles())
print(f"The manual has {len(titles())} pages.")
PYTHON
}
wheel=$(echo "$scratch"/built/*.whl)
try wheel "$wheel"
try source "$(echo "$scratch"/built/*.tar.gz)"
try git-url "git+file://$scratch/repository"

step "The lab, from a clean install of its extra"
uv pip install --quiet --python wheel/bin/python --constraints locked.txt "${wheel}[lab]"
wheel/bin/policy-studio lab proofs --quick --out lab
wheel/bin/policy-studio lab cnf --quick --out lab
