#!/bin/sh
# Builds the base prefix, inside a jail. $1 is Wine's loader and $2 its server.
# It is compiled into sbx, and any change to it makes every user's next start rebuild the prefix.
set -eu
loader=$1
cd "$WINEPREFIX"
export WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=

# With its heap at a random place, one Wine process in some thousands cannot start. Some containers
# refuse to fix the place.
if setarch -R true 2>/dev/null; then
    wine() { setarch -R "$loader" "$@"; }
else
    wine() { "$loader" "$@"; }
fi

wine wineboot --init
wine winecfg -v win10

cat >drive_c/tune.reg <<'END'
REGEDIT4

; Title bars need a virtual desktop, as there is no window manager.
[HKEY_CURRENT_USER\Software\Wine\Explorer]
"Desktop"="Default"
[HKEY_CURRENT_USER\Software\Wine\Explorer\Desktops]
"Default"="1280x800"

; Wine falls back to this font for Chinese and Japanese, and without it draws boxes.
[HKEY_CURRENT_USER\Software\Wine\Fonts\Replacements]
"SimSun"="WenQuanYi Micro Hei"

; A crash must end its process, not wait in winedbg.
[HKEY_LOCAL_MACHINE\Software\Microsoft\Windows NT\CurrentVersion\AeDebug]
"Debugger"="none"
[HKEY_LOCAL_MACHINE\Software\Wow6432Node\Microsoft\Windows NT\CurrentVersion\AeDebug]
"Debugger"="none"

; A sandbox has no devices to plug in and no Linux menus to fill.
[-HKEY_LOCAL_MACHINE\System\CurrentControlSet\Enum\ROOT\WINE]
[HKEY_LOCAL_MACHINE\Software\Microsoft\Windows\CurrentVersion\RunServices]
"winemenubuilder"=-
[HKEY_CURRENT_USER\Software\Wine\DllOverrides]
"winemenubuilder.exe"=""
END
for service in winebus winehid wineusb PlugPlay NDIS Eventlog; do
    printf '[HKEY_LOCAL_MACHINE\\System\\CurrentControlSet\\Services\\%s]\n"Start"=dword:4\n' "$service"
done >>drive_c/tune.reg
wine reg import 'C:\tune.reg'
"$2" --wait

test -s system.reg
wine --version >.wine-version
echo disable >.update-timestamp
rm -f drive_c/tune.reg wineserver dosdevices/z: dosdevices/com* dosdevices/lpt*
mkdir drive_c/sbx drive_c/apps

# Saving a shortcut starts this, and merely turned off it would look like a child that failed to load.
rm -f drive_c/windows/sys*/winemenubuilder.exe

# Wine links these into the Linux home.
for folder in drive_c/users/user/* drive_c/users/user/AppData/Roaming/Microsoft/Windows/*; do
    if [ -L "$folder" ]; then
        rm "$folder"
        mkdir "$folder"
    fi
done

# Without these, a window's caption buttons are drawn as letters.
for font in /usr/share/wine/fonts/*.ttf /usr/share/wine/wine/fonts/*.ttf; do
    if [ -f "$font" ]; then ln -s "$font" drive_c/windows/Fonts/; fi
done
