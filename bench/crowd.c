/* crowd.exe N: a window with N buttons, in panes of a hundred. */
#include <windows.h>

#include <stdlib.h>

enum {
    PER_PANE = 100
};

int WINAPI wWinMain(HINSTANCE instance, HINSTANCE prevInstance, wchar_t *cmdLine, int showCmd)
{
    (void)prevInstance;
    RegisterClassW(&(WNDCLASSW){
        .lpfnWndProc = DefWindowProcW, .hInstance = instance, .lpszClassName = L"Crowd"});
    HWND window = CreateWindowW(L"Crowd", L"Crowd", WS_OVERLAPPEDWINDOW, 0, 0, 400, 150, NULL, NULL,
                                instance, NULL);
    HWND pane = NULL;
    for (int i = 0; i < wcstol(cmdLine, NULL, 10); i++) {
        wchar_t name[32];
        wsprintfW(name, L"Item %d", i);
        if (i % PER_PANE == 0)
            pane = CreateWindowW(L"Crowd", L"", WS_CHILD | WS_VISIBLE, i * 10, 0, 900, 20, window,
                                 NULL, instance, NULL);
        CreateWindowW(L"Button", name, WS_CHILD | WS_VISIBLE, i % PER_PANE * 9, 0, 9, 9, pane,
                      (HMENU)(INT_PTR)(1000 + i), instance, NULL);
    }
    ShowWindow(window, showCmd);
    for (MSG message; GetMessageW(&message, NULL, 0, 0) > 0;)
        DispatchMessageW(&message);
    return 0;
}
