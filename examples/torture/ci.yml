# A GitHub Actions workflow. Copy it to .github/workflows/ in the lock's repository,
# and change the package path. It needs neither root nor extra capabilities.
name: torture

on:
  pull_request:
  schedule:
    - cron: "0 3 * * *"

permissions:
  contents: read

jobs:
  torture:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      # Seconds for a pull request, minutes at night. Each run draws a new seed.
      - run: go test -count=1 -v -timeout=25m ./examples/torture -torture="$DURATION"
        env:
          DURATION: ${{ github.event_name == 'schedule' && '15m' || '10s' }}
