/* TLS 1.2 by Schannel, which lets one thread encrypt while another decrypts. */
#include "http/tls.h"

#include <string.h>

#include "base/win32/win32.h"
#include "http/win32/certificate.h"

#define SECURITY_WIN32
#include <schannel.h>
#include <security.h>

enum {
    LARGEST_RECORD = 20 << 10,
    LARGEST_INPUT = 64 << 10, /* a handshake's message may take several records */
    WANTED = ISC_REQ_STREAM | ISC_REQ_CONFIDENTIALITY | ISC_REQ_REPLAY_DETECT |
             ISC_REQ_SEQUENCE_DETECT | ISC_REQ_ALLOCATE_MEMORY | ISC_REQ_USE_SUPPLIED_CREDS,
};

struct session {
    struct sbx_tls tls;
    const SecurityFunctionTableW *sspi;
    CredHandle credentials;
    CtxtHandle context;
    SecPkgContext_StreamSizes sizes;

    /* Records are decrypted in place. `plain` is what is left of the last; more follow at `next`.
     */
    char input[LARGEST_INPUT];
    size_t next;
    size_t end;
    SecBuffer plain;
};

static int fail_to(const char *action, SECURITY_STATUS status, struct sbx_error *err)
{
    SetLastError((DWORD)status);
    return sbx_fail_os(err, "%s", action);
}

static ptrdiff_t receive_more(struct session *self, struct sbx_error *err)
{
    memmove(self->input, self->input + self->next, self->end - self->next);
    self->end -= self->next;
    self->next = 0;
    if (self->end == sizeof self->input)
        return sbx_fail(err, SBX_INTERNAL, "a TLS message is too large");
    struct sbx_tcp *below = self->tls.below;
    below->read_deadline = self->tls.tcp.read_deadline;
    ptrdiff_t count = below->stream.read(&below->stream, self->input + self->end,
                                         sizeof self->input - self->end, err);
    self->end += (size_t)SBX_MAX(count, 0);
    return count;
}

static int transmit(struct session *self, const void *data, size_t size, struct sbx_error *err)
{
    struct sbx_tcp *below = self->tls.below;
    below->write_patience = self->tls.tcp.write_patience;
    return below->stream.write(&below->stream, data, size, err);
}

static SecBuffer unread(struct session *self, unsigned long type)
{
    return (SecBuffer){(unsigned long)(self->end - self->next), type, self->input + self->next};
}

static SecBuffer find_part(const SecBufferDesc *parts, unsigned long type)
{
    for (unsigned long i = 0; i < parts->cBuffers; i++)
        if (parts->pBuffers[i].BufferType == type)
            return parts->pBuffers[i];
    return (SecBuffer){0};
}

static ptrdiff_t tls_read(struct sbx_stream *stream, void *data, size_t size, struct sbx_error *err)
{
    struct session *self = (struct session *)stream;
    while (!self->plain.cbBuffer) {
        SecBufferDesc parts = {SECBUFFER_VERSION, 4, (SecBuffer[4]){unread(self, SECBUFFER_DATA)}};
        SECURITY_STATUS status = self->next == self->end
                                     ? SEC_E_INCOMPLETE_MESSAGE
                                     : self->sspi->DecryptMessage(&self->context, &parts, 0, NULL);
        if (status == SEC_E_OK) {
            self->plain = find_part(&parts, SECBUFFER_DATA);
            self->next = self->end - find_part(&parts, SECBUFFER_EXTRA).cbBuffer;
            continue;
        }
        if (status != SEC_E_INCOMPLETE_MESSAGE)
            return status == SEC_I_CONTEXT_EXPIRED ? 0 : fail_to("decrypt", status, err);
        ptrdiff_t count = receive_more(self, err);
        if (count <= 0)
            return count;
    }
    size_t count = SBX_MIN(size, self->plain.cbBuffer);
    memcpy(data, self->plain.pvBuffer, count);
    self->plain.pvBuffer = (char *)self->plain.pvBuffer + count;
    self->plain.cbBuffer -= (unsigned long)count;
    return (ptrdiff_t)count;
}

static int tls_write(struct sbx_stream *stream, const void *data, size_t size,
                     struct sbx_error *err)
{
    struct session *self = (struct session *)stream;
    char record[LARGEST_RECORD];
    char *payload = record + self->sizes.cbHeader;
    for (size_t done = 0; done < size;) {
        unsigned long count = (unsigned long)SBX_MIN(size - done, self->sizes.cbMaximumMessage);
        memcpy(payload, (const char *)data + done, count);
        SecBuffer part[4] = {{self->sizes.cbHeader, SECBUFFER_STREAM_HEADER, record},
                             {count, SECBUFFER_DATA, payload},
                             {self->sizes.cbTrailer, SECBUFFER_STREAM_TRAILER, payload + count}};
        SECURITY_STATUS status = self->sspi->EncryptMessage(
            &self->context, 0, &(SecBufferDesc){SECBUFFER_VERSION, 4, part}, 0);
        if (status != SEC_E_OK)
            return fail_to("encrypt", status, err);
        if (transmit(self, record, part[0].cbBuffer + part[1].cbBuffer + part[2].cbBuffer, err) < 0)
            return -1;
        done += count;
    }
    return 0;
}

static void tls_close(struct sbx_stream *stream)
{
    struct session *self = (struct session *)stream;
    if (SecIsValidHandle(&self->context))
        self->sspi->DeleteSecurityContext(&self->context);
    if (SecIsValidHandle(&self->credentials))
        self->sspi->FreeCredentialsHandle(&self->credentials);
    sbx_tcp_close(&self->tls.below);
    free(self);
}

int sbx_tls_new(struct sbx_tls **out, struct sbx_error *err)
{
    HMODULE library = LoadLibraryExW(L"secur32.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
    FARPROC entry = library ? GetProcAddress(library, "InitSecurityInterfaceW") : NULL;
    const SecurityFunctionTableW *sspi =
        entry ? ((INIT_SECURITY_INTERFACE_W)(void (*)(void))entry)() : NULL;
    if (!sspi)
        return sbx_fail_os(err, "load secur32.dll");
    struct session *self = calloc(1, sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    self->tls.tcp.stream = (struct sbx_stream){tls_read, tls_write, .close = tls_close};
    self->sspi = sspi;
    SecInvalidateHandle(&self->credentials);
    SecInvalidateHandle(&self->context);
    *out = &self->tls;
    return 0;
}

/* Takes what the server has said so far, and answers. Returns 1 when the handshake is over. */
static int take_step(struct session *self, wchar_t *host, struct sbx_error *err)
{
    bool is_first = !SecIsValidHandle(&self->context);
    SecBufferDesc heard = {SECBUFFER_VERSION, 2, (SecBuffer[2]){unread(self, SECBUFFER_TOKEN)}};
    SecBuffer answer = {0, SECBUFFER_TOKEN};
    SECURITY_STATUS status = self->sspi->InitializeSecurityContextW(
        &self->credentials, is_first ? NULL : &self->context, host, WANTED, 0, 0,
        is_first ? NULL : &heard, 0, &self->context,
        &(SecBufferDesc){SECBUFFER_VERSION, 1, &answer}, &(unsigned long){0}, NULL);
    bool went_well = status == SEC_E_OK || status == SEC_I_CONTINUE_NEEDED;
    int sent = went_well ? transmit(self, answer.pvBuffer, answer.cbBuffer, err) : 0;
    if (answer.pvBuffer)
        self->sspi->FreeContextBuffer(answer.pvBuffer);
    if (!went_well && status != SEC_E_INCOMPLETE_MESSAGE)
        return fail_to("finish the TLS handshake", status, err);
    if (went_well)
        self->next = self->end - find_part(&heard, SECBUFFER_EXTRA).cbBuffer;
    if (sent < 0 || status == SEC_E_OK)
        return sent < 0 ? -1 : 1;
    ptrdiff_t count = went_well && self->next < self->end ? 1 : receive_more(self, err);
    if (count == 0)
        return sbx_fail(err, SBX_INTERNAL, "the connection ended during the TLS handshake");
    return count < 0 ? -1 : 0;
}

int sbx_tls_shake_hands(struct sbx_tls *tls, const char *host, const char *authorities,
                        struct sbx_error *err)
{
    struct session *self = (struct session *)tls;
    SBX_AUTO_FREE wchar_t *name = sbx_wide(host);
    wchar_t package[] = UNISP_NAME_W;
    /* Schannel's own check knows only the system's authorities, so ours follows the handshake. */
    SCHANNEL_CRED wishes = {SCHANNEL_CRED_VERSION, .grbitEnabledProtocols = SP_PROT_TLS1_2_CLIENT,
                            .dwFlags = SCH_CRED_MANUAL_CRED_VALIDATION | SCH_CRED_NO_DEFAULT_CREDS |
                                       SCH_USE_STRONG_CRYPTO};
    SECURITY_STATUS status = self->sspi->AcquireCredentialsHandleW(
        NULL, package, SECPKG_CRED_OUTBOUND, NULL, &wishes, NULL, NULL, &self->credentials, NULL);
    if (status != SEC_E_OK)
        return fail_to("start TLS", status, err);
    int progress = name ? 0 : sbx_fail_memory(err);
    while (progress == 0)
        progress = take_step(self, name, err);
    if (progress < 0)
        return -1;

    const CERT_CONTEXT *certificate = NULL;
    const SecPkgContext_StreamSizes *sizes = &self->sizes;
    QUERY_CONTEXT_ATTRIBUTES_FN_W query = self->sspi->QueryContextAttributesW;
    if ((status = query(&self->context, SECPKG_ATTR_STREAM_SIZES, &self->sizes)) != SEC_E_OK ||
        sizes->cbHeader + sizes->cbMaximumMessage + sizes->cbTrailer > LARGEST_RECORD ||
        (status = query(&self->context, SECPKG_ATTR_REMOTE_CERT_CONTEXT, (void *)&certificate)) !=
            SEC_E_OK)
        return fail_to("finish the TLS handshake", status, err);
    return sbx_check_certificate(certificate, host, authorities, err);
}
