<#
.SYNOPSIS
Sets up a guestroom host in WSL2, where runs get a kernel jail, and makes it reachable.

.DESCRIPTION
Run it as administrator from a checkout. It builds and installs guestroom in the distribution,
starts it as a service of the distribution's user, opens the port in the firewall, and adds a task
that keeps WSL running while you are signed in. It asks before it restarts WSL, and can be run again.

.PARAMETER Distribution
A Debian or Ubuntu distribution, as `wsl --list` names it.

.PARAMETER Networking
Mirrored (Windows 11 22H2 and later) changes the networking of every distribution. PortProxy changes
none, but all peers then seem to come from one address. By default the present mode is kept.

.PARAMETER Remove
Takes back the service, the task, the port proxy and the firewall rules. State and package stay.
#>
#Requires -RunAsAdministrator
[CmdletBinding()]
param(
    [ValidatePattern('^[\w.-]+$')] [string] $Distribution = 'Ubuntu',
    [ValidateSet('Mirrored', 'PortProxy')] [string] $Networking,
    [switch] $Remove
)

Set-StrictMode -Version Latest
$ErrorActionPreference = 'Stop'
$env:WSL_UTF8 = '1'

$Port = 7443
$Name = 'guestroom'
$WslFirewallId = '{40E0AC32-46A5-438A-A0B2-2B479E8F2E90}'
$WslConfig = Join-Path $env:USERPROFILE '.wslconfig'

function Invoke-Wsl {
    wsl.exe --distribution $Distribution @args
    if ($LASTEXITCODE -ne 0) { throw "'$args' failed in $Distribution; see its message above" }
}

function Assert-Wsl2 {
    $row = wsl.exe --list --verbose | Where-Object { ($_ -split '[\s*]+') -contains $Distribution }
    if (-not $row) {
        throw "WSL has no distribution '$Distribution'; run: wsl --install $Distribution"
    }
    if ($row -notmatch '2\s*$') {
        throw "$Distribution uses WSL1, which has no jail; run: wsl --set-version $Distribution 2"
    }
}

# Returns the lines of an INI file with one key set, and all else as it was.
function Set-IniValue([string[]] $Lines, [string] $Section, [string] $Key, [string] $Value) {
    $inside = $found = $false
    foreach ($line in $Lines) {
        if ($line -match '^\s*\[(.*)\]') { $inside = $Matches[1].Trim() -eq $Section }
        if (-not ($inside -and $line -match "^\s*$Key\s*=")) { $line }
        if ($inside -and -not $found) { "$Key=$Value"; $found = $true }
    }
    if (-not $found) { "[$Section]"; "$Key=$Value" }
}

function Read-WslConfig {
    if (Test-Path $WslConfig) { [IO.File]::ReadAllLines($WslConfig) }
}

function Test-Mirrored {
    [bool](@(Read-WslConfig) -match '^\s*networkingMode\s*=\s*mirrored')
}

# These two return whether WSL has to restart.
function Enable-Systemd {
    if ((Invoke-Wsl --exec cat /proc/1/comm) -eq 'systemd') { return $false }
    Invoke-Wsl --user root --exec touch /etc/wsl.conf
    $lines = Set-IniValue @(Invoke-Wsl --exec cat /etc/wsl.conf) 'boot' 'systemd' 'true'
    $encoded = [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes(($lines -join "`n") + "`n"))
    Invoke-Wsl --user root --exec sh -c "echo $encoded | base64 -d >/etc/wsl.conf"
    $true
}

function Set-NetworkingMode([bool] $Mirrored) {
    if ($Mirrored -eq (Test-Mirrored)) { return $false }
    $mode = if ($Mirrored) { 'mirrored' } else { 'nat' }
    $lines = Set-IniValue @(Read-WslConfig) 'wsl2' 'networkingMode' $mode
    [IO.File]::WriteAllLines($WslConfig, [string[]] $lines)
    $true
}

function Restart-Wsl {
    if (-not $PSCmdlet.ShouldContinue('This stops all that runs in WSL.', 'Restart WSL now?')) {
        throw "WSL has to restart; run 'wsl --shutdown', then this script again"
    }
    wsl.exe --shutdown
}

# Built from the last commit, on the Linux disk: a Windows checkout has no modes, and may have CRLF.
function Install-Guestroom {
    $checkout = Invoke-Wsl --exec wslpath -a (Resolve-Path "$PSScriptRoot/../..").Path
    $folder = Invoke-Wsl --exec mktemp -d
    Invoke-Wsl --user root --exec apt-get update
    Invoke-Wsl --user root --exec apt-get install -y git systemd dbus-user-session libpam-systemd
    Invoke-Wsl --exec git -C $checkout archive -o "$folder/source.tar" HEAD
    Invoke-Wsl --user root --cd $folder --exec sh -ec `
        'tar xf source.tar; apt-get install -y --reinstall $(packaging/linux/build-deb)'
    Invoke-Wsl --user root --exec rm -rf $folder
}

function Invoke-Service {
    $user = Invoke-Wsl --exec id -un
    Invoke-Wsl --user root --exec systemctl --user "--machine=$user@" @args $Name
}

function Start-Guestroom {
    Invoke-Wsl --user root --exec loginctl enable-linger (Invoke-Wsl --exec id -un)
    Invoke-Service enable
    Invoke-Service restart
}

# A service alone does not keep WSL running. Behind NAT the address changes with each start of WSL.
function Get-KeeperCommand([bool] $Mirrored) {
    $wsl = "wsl.exe --distribution $Distribution --exec"
    $proxy = "netsh.exe interface portproxy add v4tov4 listenaddress=0.0.0.0 listenport=$Port " +
        "connectport=$Port ('connectaddress=' + (-split ($wsl hostname -I))[0]); "
    $(if (-not $Mirrored) { $proxy }) + "$wsl sleep infinity"
}

function Open-Port([bool] $Mirrored) {
    $rule = @{ Name = $Name; DisplayName = $Name; Direction = 'Inbound'; Protocol = 'TCP' }
    if ($Mirrored) {
        New-NetFirewallHyperVRule @rule -LocalPorts $Port -VMCreatorId $WslFirewallId | Out-Null
    }
    New-NetFirewallRule @rule -LocalPort $Port -Profile Private, Domain | Out-Null

    $command = "-NoProfile -WindowStyle Hidden -Command `"$(Get-KeeperCommand $Mirrored)`""
    $task = @{
        TaskName = $Name
        Action   = New-ScheduledTaskAction -Execute powershell.exe -Argument $command
        Trigger  = New-ScheduledTaskTrigger -AtLogOn -User $env:USERNAME
        Settings = New-ScheduledTaskSettingsSet -ExecutionTimeLimit 0 -AllowStartIfOnBatteries `
            -DontStopIfGoingOnBatteries
        RunLevel = if ($Mirrored) { 'Limited' } else { 'Highest' }
    }
    Register-ScheduledTask @task | Start-ScheduledTask
}

# Windows calls each new network Public. The port stays closed there, since that may be a cafe's.
function Show-ClosedNetworks {
    Get-NetConnectionProfile -ErrorAction Ignore |
        Where-Object { $_.NetworkCategory -eq 'Public' } |
        ForEach-Object {
            Write-Warning ("Peers on '$($_.Name)' cannot reach port ${Port}: the network is Public. " +
                "If you trust it, run: Set-NetConnectionProfile -InterfaceIndex $($_.InterfaceIndex) " +
                '-NetworkCategory Private')
        }
}

function Close-Port {
    if (Get-ScheduledTask -TaskName $Name -ErrorAction Ignore) {
        Stop-ScheduledTask -TaskName $Name
        Unregister-ScheduledTask -TaskName $Name -Confirm:$false
    }
    netsh.exe interface portproxy delete v4tov4 listenaddress=0.0.0.0 listenport=$Port | Out-Null
    Remove-NetFirewallRule -Name $Name -ErrorAction Ignore
    if (Get-Command Remove-NetFirewallHyperVRule -ErrorAction Ignore) {
        Remove-NetFirewallHyperVRule -Name $Name -ErrorAction Ignore
    }
}

Assert-Wsl2
if ($Remove) {
    Close-Port
    Invoke-Service disable --now
    return
}

$mirrored = if ($Networking) { $Networking -eq 'Mirrored' } else { Test-Mirrored }
if ($mirrored -and -not (Get-Command New-NetFirewallHyperVRule -ErrorAction Ignore)) {
    throw 'Mirrored networking needs Windows 11 22H2 or later; use -Networking PortProxy'
}
Install-Guestroom
if (@((Enable-Systemd), (Set-NetworkingMode $mirrored)) -contains $true) { Restart-Wsl }
Start-Guestroom
Close-Port
Open-Port $mirrored

wsl.exe --distribution $Distribution --exec guestroom doctor
Show-ClosedNetworks
Write-Output "Next, in ${Distribution}: guestroom invite NAME --url https://${env:COMPUTERNAME}:$Port"
