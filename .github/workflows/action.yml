name: Action

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  samples:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: An app
        uses: ./
        with:
          path: /usr/lib/sbx/samples/hello.exe
          test: samples/hello/greet.sbx
          artifact: app
      - name: An installer
        uses: ./
        with:
          command: install-test
          path: /usr/lib/sbx/samples/clean.msi
          test: samples/installers/greet.sbx
          options: --fail-on-leftovers
          artifact: installer
