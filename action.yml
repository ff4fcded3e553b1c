name: sbx
description: Test a Windows app or installer in a throwaway machine, and upload the report

inputs:
  path:
    description: The app, its folder, or the installer
    required: true
  command:
    description: "`run` for an app, `install-test` for an installer"
    default: run
  test:
    description: A .sbx, .ps1 or .cmd test
    default: ""
  args:
    description: The program's command line
    default: ""
  options:
    description: More options for sbx, one on each line, such as --wait=5
    default: ""
  artifact:
    description: The name of the uploaded report; each use in a workflow run needs its own
    default: sbx-report
  package:
    description: A .deb of sbx to install. Without one, sbx is built, unless it is on PATH
    default: ""

outputs:
  verdict:
    description: pass, fail, inconclusive, or error if the test could not be run
    value: ${{ steps.test.outputs.verdict }}
  folder:
    description: The folder with the report, its screenshots and junit.xml
    value: ${{ steps.test.outputs.folder }}

runs:
  using: composite
  steps:
    - name: Install sbx
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/install.sh"'
      env:
        INPUT_PACKAGE: ${{ inputs.package }}
    - name: Test
      id: test
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/test.sh"'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_TEST: ${{ inputs.test }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_OPTIONS: ${{ inputs.options }}
    - name: Upload the report
      if: ${{ !cancelled() && steps.test.outputs.folder }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.test.outputs.folder }}
