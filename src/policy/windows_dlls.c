#include "policy/windows_dlls.h"

#include "base/text.h"

#define VISUAL_CPP(years) "Microsoft Visual C++ " years " Redistributable"

/* What each Visual C++ from 2002 on has, under its own version number. */
#define RUNTIME(version)                                                                          \
    "msvcr" version ".dll", "msvcp" version ".dll", "msvcm" version ".dll", "atl" version ".dll", \
        "vcomp" version ".dll", "vcamp" version ".dll", "vccorlib" version ".dll",                \
        "mfc" version "*.dll", "mfcm" version "*.dll"

/* The first match counts. The Wine backend deletes whatever matches from its Windows folder, so no
 * pattern may reach a DLL that Windows has or that Wine's own DLLs import. */
static const struct {
    const char *package;
    const char *const *dlls;
} redistributables[] = {
    {"a Release build (the Visual C++ debug runtime is not redistributable)",
     SBX_LIST("ucrtbased.dll", "msvcrtd.dll", "msvcirtd.dll", "msvcr#*d.dll", "msvcp#*d.dll",
              "msvcp140d_*.dll", "msvcm#*d.dll", "vcruntime#*d.dll", "vcomp#*d.dll", "vcamp#*d.dll",
              "vccorlib#*d.dll", "concrt#*d.dll", "mfc#*d.dll", "mfcm#*d.dll", "libomp140d.*.dll")},
    {"a Release build (the DirectX debug libraries are not redistributable)",
     SBX_LIST("d3dx9d_##.dll", "d3dx10d_##.dll", "d3dx11d_##.dll", "d3dcsxd_##.dll",
              "x3daudiod1_#.dll", "xapofxd1_#.dll")},
    {"Microsoft Visual C++ runtime for Store apps (Microsoft.VCLibs)",
     SBX_LIST("vcruntime#*_app.dll", "msvcp#*_app.dll", "msvcr#*_app.dll", "vccorlib#*_app.dll",
              "concrt#*_app.dll", "vcomp#*_app.dll", "vcamp#*_app.dll")},
    {VISUAL_CPP("2015-2022"),
     SBX_LIST(RUNTIME("140"), "vcruntime140.dll", "vcruntime140_1.dll", "vcruntime140_threads.dll",
              "msvcp140_1.dll", "msvcp140_2.dll", "msvcp140_atomic_wait.dll",
              "msvcp140_codecvt_ids.dll", "concrt140.dll")},
    {VISUAL_CPP("2013"), SBX_LIST(RUNTIME("120"))},
    {VISUAL_CPP("2012"), SBX_LIST(RUNTIME("110"))},
    {VISUAL_CPP("2010"), SBX_LIST(RUNTIME("100"))},
    {VISUAL_CPP("2008"), SBX_LIST(RUNTIME("90"))},
    {VISUAL_CPP("2005"), SBX_LIST(RUNTIME("80"), "vcomp.dll")},
    {"Microsoft Visual C++ 2003 runtime (ship it beside the program)", SBX_LIST(RUNTIME("71"))},
    {"Microsoft Visual C++ 2002 runtime (ship it beside the program)",
     SBX_LIST(RUNTIME("70"), "msvci70.dll")},
    {"Microsoft Visual Basic 5.0 runtime", SBX_LIST("msvbvm50.dll")},
    {"Windows SDK (ship the DLL beside the program)",
     SBX_LIST("d3dcompiler_44.dll", "d3dcompiler_45.dll", "d3dcompiler_46.dll", "d3dcsx_46.dll",
              "d3dcsx_47.dll")},
    {"DirectX End-User Runtime (June 2010)",
     SBX_LIST("d3dx9_##.dll", "d3dx10.dll", "d3dx10_##.dll", "d3dx11_##.dll", "d3dcsx_42.dll",
              "d3dcsx_43.dll", "d3dcompiler_3#.dll", "d3dcompiler_40.dll", "d3dcompiler_41.dll",
              "d3dcompiler_42.dll", "d3dcompiler_43.dll", "xinput1_1.dll", "xinput1_2.dll",
              "xinput1_3.dll", "xaudio2_0.dll", "xaudio2_1.dll", "xaudio2_2.dll", "xaudio2_3.dll",
              "xaudio2_4.dll", "xaudio2_5.dll", "xaudio2_6.dll", "xaudio2_7.dll", "x3daudio1_#.dll",
              "xapofx1_#.dll", "xactengine#_*.dll")},
    {"Microsoft XML Core Services 4.0", SBX_LIST("msxml4.dll", "msxml4r.dll")},
    {"MinGW runtime (ship it beside the program, or link with -static)",
     SBX_LIST("libgcc_s_*.dll", "libstdc++-6.dll", "libwinpthread-1.dll", "libgomp-1.dll",
              "libssp-0.dll", "libatomic-1.dll", "libquadmath-0.dll", "libgfortran-#.dll",
              "libmcfgthread-#.dll", "libc++.dll", "libunwind.dll", "mingwm10.dll")},
    {"Cygwin runtime (ship it beside the program)", SBX_LIST("cygwin1.dll", "cyggcc_s*.dll")},
    {"MSYS2 runtime (ship it beside the program)", SBX_LIST("msys-2.0.dll", "msys-gcc_s*.dll")},
    {"Microsoft Edge WebView2 SDK (ship the DLL beside the program)",
     SBX_LIST("webview2loader.dll")},
    {"Windows App SDK (ship the DLL beside the program)",
     SBX_LIST("microsoft.windowsappruntime.bootstrap.dll")},
    {"Qt (windeployqt copies it beside the program)", SBX_LIST("qt5*.dll", "qt6*.dll")},
    {"OpenSSL (ship it beside the program)",
     SBX_LIST("libssl-#*.dll", "libcrypto-#*.dll", "libeay32.dll", "ssleay32.dll")},
    {"Intel compiler runtime", SBX_LIST("libiomp5md.dll", "libmmd.dll", "svml_dispmd.dll")},
    {"OpenAL", SBX_LIST("openal32.dll")},
    {"Npcap", SBX_LIST("wpcap.dll", "packet.dll")},
};

/* Those of a desktop edition without optional features, for 32-bit or 64-bit programs. */
/* clang-format off */
static const char *const windows_dlls[] = {
    /* API sets, which the loader redirects. */
    "api-ms-win-*", "ext-ms-*",

    /* The core, security and services. */
    "advapi32.dll", "advpack.dll", "aclui.dll", "acledit.dll", "activeds.dll", "adsldp.dll",
    "adsldpc.dll", "amsi.dll", "apphelp.dll", "appxpackaging.dll", "authz.dll", "azroles.dll",
    "bcrypt.dll", "bcryptprimitives.dll", "cabinet.dll", "certca.dll", "certcli.dll",
    "certenroll.dll", "cfgmgr32.dll", "clbcatq.dll", "cldapi.dll", "clfsw32.dll", "clusapi.dll",
    "combase.dll", "comcat.dll", "comsvcs.dll", "coremessaging.dll", "credui.dll", "crypt32.dll",
    "cryptbase.dll", "cryptdlg.dll", "cryptdll.dll", "cryptext.dll", "cryptnet.dll", "cryptsp.dll",
    "cryptui.dll", "cryptxml.dll", "cscapi.dll", "dbgcore.dll", "dbgeng.dll", "dbghelp.dll",
    "dbgmodel.dll", "devobj.dll", "devrtl.dll", "dismapi.dll", "dpapi.dll", "dsparse.dll",
    "dsprop.dll", "dsquery.dll", "dsrole.dll", "dssec.dll", "dssenh.dll", "dsuiext.dll",
    "efswrt.dll", "esent.dll", "faultrep.dll", "feclient.dll", "fltlib.dll", "fmifs.dll",
    "fveapi.dll", "gpapi.dll", "gpedit.dll", "imagehlp.dll", "iprop.dll", "kerberos.dll",
    "kernel.appcore.dll", "kernel32.dll", "kernelbase.dll", "ktmw32.dll", "loadperf.dll",
    "logoncli.dll", "lz32.dll", "mdmregistration.dll", "mi.dll", "msasn1.dll", "mscat32.dll",
    "msdelta.dll", "msdrm.dll", "msi.dll", "msisip.dll", "mspatcha.dll", "mssign32.dll",
    "mssip32.dll", "mstask.dll", "msv1_0.dll", "mtxdm.dll", "ncrypt.dll", "newdev.dll",
    "normaliz.dll", "ntdll.dll", "ntdsapi.dll", "ntmarta.dll", "ole32.dll", "oleaut32.dll",
    "olecli32.dll", "olepro32.dll", "olesvr32.dll", "olethk32.dll", "pcwum.dll", "pdh.dll",
    "powrprof.dll", "profapi.dll", "psapi.dll", "pstorec.dll", "query.dll", "regapi.dll",
    "resutils.dll", "rometadata.dll", "rpcns4.dll", "rpcrt4.dll", "rsaenh.dll", "rstrtmgr.dll",
    "samcli.dll", "samlib.dll", "sas.dll", "scarddlg.dll", "schannel.dll", "sechost.dll",
    "secur32.dll", "security.dll", "setupapi.dll", "sfc.dll", "sfc_os.dll", "slc.dll", "slcext.dll",
    "slwga.dll", "softpub.dll", "sppc.dll", "srclient.dll", "srpapi.dll", "sspicli.dll", "sxs.dll",
    "taskschd.dll", "tbs.dll", "tdh.dll", "tokenbinding.dll", "txfw32.dll", "umpdc.dll",
    "userenv.dll", "utildll.dll", "vaultcli.dll", "vdmdbg.dll", "verifier.dll", "version.dll",
    "virtdisk.dll", "vssapi.dll", "wbemcomn.dll", "wdscore.dll", "webauthn.dll", "wecapi.dll",
    "wer.dll", "wevtapi.dll", "wimgapi.dll", "win32u.dll", "winbio.dll", "winbrand.dll",
    "winscard.dll", "winsta.dll", "wintrust.dll", "wintypes.dll", "wldp.dll", "wmi.dll",
    "wofutil.dll", "wow64.dll", "wow64cpu.dll", "wow64win.dll", "wscapi.dll", "wsmsvc.dll",
    "wtsapi32.dll", "wuapi.dll", "xolehlp.dll",

    /* Runtimes that are part of Windows, whatever their names suggest. */
    "*_clr0400.dll", "asycfilt.dll", "atl.dll", "atlthunk.dll", "chakra.dll", "crtdll.dll",
    "dfshim.dll", "icu.dll", "icuin.dll", "icuuc.dll", "jscript.dll", "jscript9.dll", "mfc40.dll",
    "mfc40u.dll", "mfc42.dll", "mfc42u.dll", "mfcsubs.dll", "mscoree.dll", "msvbvm60.dll",
    "msvcirt.dll", "msvcp110_win.dll", "msvcp60.dll", "msvcp_win.dll", "msvcrt.dll", "msvcrt20.dll",
    "msvcrt40.dll", "msxml3.dll", "msxml6.dll", "scrobj.dll", "scrrun.dll", "ucrtbase.dll",
    "vbscript.dll", "winsqlite3.dll", "xmllite.dll",

    /* Windows, text, input and the shell. */
    "actxprxy.dll", "atmlib.dll", "bcp47langs.dll", "browseui.dll", "comctl32.dll", "comdlg32.dll",
    "compstui.dll", "coreuicomponents.dll", "directmanipulation.dll", "dui70.dll", "duser.dll",
    "dwmapi.dll", "elscore.dll", "explorerframe.dll", "fontsub.dll", "gdi32.dll", "gdi32full.dll",
    "gdiplus.dll", "hhctrl.ocx", "hlink.dll", "icm32.dll", "imgutil.dll", "imm32.dll",
    "inkobjcore.dll", "input.dll", "itircl.dll", "itss.dll", "linkinfo.dll", "magnification.dll",
    "mapi32.dll", "mapistub.dll", "mf3216.dll", "mlang.dll", "mrmsupport.dll", "mscms.dll",
    "msctf.dll", "msctfmonitor.dll", "msftedit.dll", "msimg32.dll", "msimtf.dll", "msls31.dll",
    "msscript.ocx", "nddeapi.dll", "ninput.dll", "ntshrui.dll", "oleacc.dll", "oledlg.dll",
    "opcservices.dll", "propsys.dll", "riched20.dll", "riched32.dll", "shcore.dll", "shdocvw.dll",
    "shell32.dll", "shfolder.dll", "shlwapi.dll", "t2embed.dll", "textinputframework.dll",
    "textshaping.dll", "twinapi.dll", "twinapi.appcore.dll", "uianimation.dll",
    "uiautomationcore.dll", "uiribbon.dll", "user32.dll", "usp10.dll", "uxtheme.dll",
    "windows.globalization.dll", "windows.graphics.dll", "windows.media.dll",
    "windows.networking.dll", "windows.storage.dll", "windows.ui.dll", "windows.ui.xaml.dll",
    "wshom.ocx", "appwiz.cpl", "desk.cpl", "inetcpl.cpl", "intl.cpl", "joy.cpl", "mmsys.cpl",
    "sysdm.cpl", "timedate.cpl",

    /* Graphics, sound and video. */
    "amstream.dll", "audioses.dll", "avicap32.dll", "avifil32.dll", "avrt.dll", "d2d1.dll",
    "d3d10.dll", "d3d10_1.dll", "d3d10_1core.dll", "d3d10core.dll", "d3d10warp.dll", "d3d11.dll",
    "d3d12.dll", "d3d8.dll", "d3d8thk.dll", "d3d9.dll", "d3dcompiler_47.dll", "d3dim.dll",
    "d3dim700.dll", "d3dxof.dll", "dciman32.dll", "dcomp.dll", "ddraw.dll", "ddrawex.dll",
    "devenum.dll", "dinput.dll", "dinput8.dll", "directml.dll", "dmusic.dll", "dsdmo.dll",
    "dsound.dll", "dwrite.dll", "dxcore.dll", "dxdiagn.dll", "dxgi.dll", "dxtrans.dll", "dxva2.dll",
    "evr.dll", "glmf32.dll", "glu32.dll", "iccvid.dll", "ksproxy.ax", "ksuser.dll", "mciavi32.dll",
    "mcicda.dll", "mciqtz32.dll", "mciseq.dll", "mciwave.dll", "mf.dll", "mfcore.dll",
    "mfmediaengine.dll", "mfplat.dll", "mfplay.dll", "mfreadwrite.dll", "mfsensorgroup.dll",
    "mfsrcsnk.dll", "midimap.dll", "mmdevapi.dll", "msacm32.dll", "msacm32.drv", "msdmo.dll",
    "msrle32.dll", "msvfw32.dll", "msvidc32.dll", "opengl32.dll", "photometadatahandler.dll",
    "qasf.dll", "qcap.dll", "qdvd.dll", "qedit.dll", "quartz.dll", "rtworkq.dll", "wdmaud.drv",
    "windowscodecs.dll", "windowscodecsext.dll", "winmm.dll", "winmmbase.dll", "wmasf.dll",
    "wmp.dll", "wmphoto.dll", "wmvcore.dll", "xaudio2_8.dll", "xaudio2_9.dll", "xinput1_4.dll",
    "xinput9_1_0.dll", "xinputuap.dll",

    /* Networks and databases. */
    "davclnt.dll", "dhcpcsvc.dll", "dhcpcsvc6.dll", "dhcpsapi.dll", "dnsapi.dll", "eappcfg.dll",
    "eappprxy.dll", "firewallapi.dll", "fwpuclnt.dll", "hnetcfg.dll", "httpapi.dll", "icmp.dll",
    "ieframe.dll", "iertutil.dll", "inetcomm.dll", "inetmib1.dll", "iphlpapi.dll", "jsproxy.dll",
    "mgmtapi.dll", "mpr.dll", "mprapi.dll", "mshtml.dll", "msrating.dll", "mswsock.dll",
    "ndfapi.dll", "netapi32.dll", "netprofm.dll", "netshell.dll", "netutils.dll", "nlaapi.dll",
    "nsi.dll", "odbc32.dll", "odbcbcp.dll", "odbccp32.dll", "odbccu32.dll", "qwave.dll",
    "rasapi32.dll", "rasdlg.dll", "rasman.dll", "rtm.dll", "rtutils.dll", "sensapi.dll",
    "snmpapi.dll", "srvcli.dll", "tapi32.dll", "traffic.dll", "url.dll", "urlmon.dll", "webio.dll",
    "webservices.dll", "websocket.dll", "winhttp.dll", "wininet.dll", "winnsi.dll", "wkscli.dll",
    "wlanapi.dll", "wlanui.dll", "wldap32.dll", "ws2_32.dll", "ws2help.dll", "wsdapi.dll",
    "wsnmp32.dll", "wsock32.dll", "wwapi.dll",

    /* Devices and printing. */
    "bluetoothapis.dll", "bthprops.cpl", "hbaapi.dll", "hid.dll", "irprops.cpl", "iscsidsc.dll",
    "locationapi.dll", "msports.dll", "ntprint.dll", "portabledeviceapi.dll", "printui.dll",
    "prntvpt.dll", "sensorsapi.dll", "serialui.dll", "spoolss.dll", "sti.dll", "twain_32.dll",
    "winspool.drv", "winusb.dll", "xpsprint.dll",
    NULL,
};
/* clang-format on */

const char *sbx_redistributable_for(const char *dll)
{
    for (size_t i = 0; i < SBX_COUNT(redistributables); i++) {
        if (sbx_matches_one_of(dll, redistributables[i].dlls))
            return redistributables[i].package;
    }
    return NULL;
}

bool sbx_is_windows_dll(const char *dll)
{
    return sbx_matches_one_of(dll, windows_dlls);
}

bool sbx_is_known_dll(const char *dll)
{
    /* The KnownDLLs of the registry, and what they import. */
    static const char *const known[] = {
        "api-ms-win-*", "ext-ms-*",     "advapi32.dll",   "clbcatq.dll",  "combase.dll",
        "comdlg32.dll", "gdi32.dll",    "gdi32full.dll",  "gdiplus.dll",  "imagehlp.dll",
        "imm32.dll",    "kernel32.dll", "kernelbase.dll", "msctf.dll",    "msvcp_win.dll",
        "msvcrt.dll",   "normaliz.dll", "nsi.dll",        "ntdll.dll",    "ole32.dll",
        "oleaut32.dll", "psapi.dll",    "rpcrt4.dll",     "sechost.dll",  "setupapi.dll",
        "shcore.dll",   "shell32.dll",  "shlwapi.dll",    "ucrtbase.dll", "user32.dll",
        "win32u.dll",   "wldap32.dll",  "ws2_32.dll",     NULL,
    };
    return sbx_matches_one_of(dll, known);
}
