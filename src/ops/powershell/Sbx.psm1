# What a .ps1 test can do with the app's controls. For Windows PowerShell 5.1 and PowerShell 7.
Set-StrictMode -Version 3
$ErrorActionPreference = 'Stop'

$test = Join-Path $PSScriptRoot test.ps1
$pipeName = [IO.File]::ReadAllText("$PSScriptRoot\control").Substring('\\.\pipe\'.Length)
$pipe = New-Object IO.Pipes.NamedPipeClientStream $pipeName
$pipe.Connect(10000)
$reader = New-Object IO.StreamReader $pipe
# Or PowerShell 7 would turn text that looks like a date into one.
$parsing = @{}
if ((Get-Command ConvertFrom-Json).Parameters.ContainsKey('DateKind')) { $parsing.DateKind = 'String' }

function Send-Request([hashtable]$Request) {
    $bytes = [Text.Encoding]::UTF8.GetBytes((ConvertTo-Json $Request -Compress) + "`n")
    $pipe.Write($bytes, 0, $bytes.Length)
    $reply = $reader.ReadLine()
    if (-not $reply) { throw 'sbx has stopped answering' }
    ConvertFrom-Json $reply @parsing
}

function Send-Thrown([Management.Automation.ErrorRecord]$Record) {
    [int]$line = 0
    [string]$message = $Record.Exception.Message
    if ($Record.Exception -is [Management.Automation.ParseException]) {
        $first = $Record.Exception.Errors[0]
        $message = $first.Message
        if ($first.Extent.File -eq $test) { $line = $first.Extent.StartLineNumber }
    } elseif ($Record.ScriptStackTrace -match ([regex]::Escape($test) + '\D+(\d+)')) {
        $line = $Matches[1]
    }
    $null = Send-Request @{ thrown = @{ message = $message; line = $line } }
}

# The module's names for the options of `sbx ui`
$options = @{
    Action = 'action'; Name = 'name'; AutomationId = 'id'; ControlType = 'type'; Index = 'index'
    Value = 'value'; ProcessId = 'pid'; WindowTitle = 'window'; Depth = 'depth'
    TimeoutSec = 'timeout'; Gone = 'gone'
}

function Use-Ui([hashtable]$Given) {
    $ui = @{}
    foreach ($key in $Given.Keys) {
        if (-not $options.ContainsKey($key)) { continue }
        $ui[$options[$key]] = if ($Given[$key] -is [switch]) { $Given[$key].IsPresent } else { $Given[$key] }
    }
    $caller = Get-PSCallStack | Where-Object ScriptName -EQ $test | Select-Object -First 1
    $reply = Send-Request @{ ui = $ui; line = if ($caller) { $caller.ScriptLineNumber } else { 0 } }
    if ($reply.PSObject.Properties['error']) {
        throw (($reply.error.message, $reply.error.hint | Where-Object { $_ }) -join '; ')
    }
    foreach ($control in $reply.controls) {
        [pscustomobject]@{
            type = $control.type
            name = $control.name
            automationId = $control.id
            value = $control.value
            actions = $control.actions
            state = $control.state
            depth = if ($control.PSObject.Properties['depth']) { $control.depth } else { $null }
        }
    }
}

function Get-SbxUiTree {
    [CmdletBinding()]
    param([int]$ProcessId, [string]$WindowTitle, [int]$Depth)
    Use-Ui $PSBoundParameters
}

function Invoke-SbxUi {
    [CmdletBinding()]
    param(
        [Parameter(Mandatory)]
        [ValidateSet('click', 'setvalue', 'toggle', 'select', 'expand', 'collapse', 'focus', 'read', 'expect')]
        [string]$Action,
        [string]$Name, [string]$AutomationId, [string]$ControlType, [int]$Index, [string]$Value,
        [int]$ProcessId, [string]$WindowTitle, [double]$TimeoutSec
    )
    $PSBoundParameters.Action = $Action.ToLowerInvariant()
    Use-Ui $PSBoundParameters
}

function Wait-SbxUi {
    [CmdletBinding()]
    param(
        [string]$Name, [string]$AutomationId, [string]$ControlType, [double]$TimeoutSec,
        [int]$ProcessId, [string]$WindowTitle, [switch]$Gone
    )
    Use-Ui (@{ Action = 'wait' } + $PSBoundParameters)
}

$null = Send-Request @{}
Export-ModuleMember Get-SbxUiTree, Invoke-SbxUi, Wait-SbxUi
