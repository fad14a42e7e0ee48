# Runs a script against stand-ins for WSL and Windows' commands. Each prints how it was called.
# The environment gives the script's path, its options, the WSL version and the network's category.

function wsl.exe {
    $global:LASTEXITCODE = 0
    [Console]::WriteLine("wsl $args")
    switch -Wildcard ("$args") {
        '--list*' { '  NAME  STATE  VERSION'; "* Ubuntu  Running  $env:WSL_VERSION" }
        '*/proc/1/comm' { $env:WSL_INIT }
        '*cat /etc/wsl.conf' { '[user]'; 'default=pat' }
        '*wslpath*' { '/mnt/c/guestroom' }
        '*mktemp*' { '/tmp/made' }
        '*id -un' { 'pat' }
    }
}

function Get-NetConnectionProfile {
    [pscustomobject]@{ Name = 'Attic'; InterfaceIndex = 7; NetworkCategory = $env:NETWORK }
}

$commands = 'netsh.exe', 'New-NetFirewallRule', 'Remove-NetFirewallRule',
    'New-NetFirewallHyperVRule', 'Remove-NetFirewallHyperVRule', 'New-ScheduledTaskAction',
    'New-ScheduledTaskTrigger', 'New-ScheduledTaskSettingsSet', 'Get-ScheduledTask',
    'Register-ScheduledTask', 'Start-ScheduledTask'
foreach ($command in $commands) {
    Set-Item "function:$command" "[Console]::WriteLine(`"$command `$args`")"
}

Invoke-Expression "& '$env:SCRIPT' $env:OPTIONS"
