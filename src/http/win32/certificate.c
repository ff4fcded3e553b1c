#include "http/win32/certificate.h"

#include <string.h>

#include "base/fs.h"
#include "base/system.h"
#include "base/win32/win32.h"

enum {
    LARGEST_FILE = 4 << 20
};

/* Looked up when needed, as loading crypt32.dll would slow every start of sbx. */
#define CRYPT32(name) \
    ((__typeof__(name) *)(void (*)(void))GetProcAddress(GetModuleHandleW(L"crypt32.dll"), #name))

/* CERT_CHAIN_ENGINE_CONFIG as Windows 7 and later have it; the headers may stop short. */
struct engine_config {
    DWORD size;
    HCERTSTORE restricted[3];
    DWORD additional_count;
    HCERTSTORE *additional;
    DWORD flags_and_limits[4];
    HCERTSTORE exclusive_root;
    HCERTSTORE exclusive_people;
};

struct judgement {
    const CERT_CONTEXT *certificate;
    HCERTSTORE roots;
    HCERTCHAINENGINE engine; /* NULL is the user's own */
    const CERT_CHAIN_CONTEXT *chain;
};

static void judgement_free(struct judgement *self)
{
    if (self->chain)
        CRYPT32(CertFreeCertificateChain)(self->chain);
    if (self->engine)
        CRYPT32(CertFreeCertificateChainEngine)(self->engine);
    if (self->roots)
        CRYPT32(CertCloseStore)(self->roots, 0);
    CRYPT32(CertFreeCertificateContext)(self->certificate);
}

static bool add_root(HCERTSTORE roots, const char *pem)
{
    BYTE der[16 << 10];
    DWORD size = sizeof der;
    return CRYPT32(CryptStringToBinaryA)(pem, 0, CRYPT_STRING_BASE64HEADER, der, &size, NULL,
                                         NULL) &&
           CRYPT32(CertAddEncodedCertificateToStore)(roots, X509_ASN_ENCODING, der, size,
                                                     CERT_STORE_ADD_ALWAYS, NULL);
}

static int trust_only(struct judgement *self, const char *authorities, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    size_t count = 0;
    self->roots = CRYPT32(CertOpenStore)(CERT_STORE_PROV_MEMORY, 0, 0, 0, NULL);
    if (self->roots && sbx_read_text_file(authorities, LARGEST_FILE, &text, NULL) == 0)
        for (const char *pem = sbx_buf_text(&text);
             (pem = strstr(pem, "-----BEGIN CERTIFICATE-----")); pem++)
            count += add_root(self->roots, pem);
    if (!count)
        return sbx_fail(err, SBX_INVALID_REQUEST, "cannot read certificates from %s", authorities);
    struct engine_config config = {sizeof config, .exclusive_root = self->roots};
    return CRYPT32(CertCreateCertificateChainEngine)((void *)&config, &self->engine)
               ? 0
               : sbx_fail_os(err, "trust %s", authorities);
}

int sbx_check_certificate(const CERT_CONTEXT *certificate, const char *host,
                          const char *authorities, struct sbx_error *err)
{
    if (!LoadLibraryExW(L"crypt32.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32))
        return sbx_fail_os(err, "load crypt32.dll");
    SBX_AUTO(judgement_free) struct judgement self = {certificate};
    SBX_AUTO_FREE wchar_t *name = sbx_wide(host);
    if (!name) /* with no name, any would pass */
        return sbx_fail_memory(err);
    if (authorities && trust_only(&self, authorities, err) < 0)
        return -1;

    char for_servers[] = szOID_PKIX_KP_SERVER_AUTH;
    CERT_CHAIN_PARA usage = {sizeof usage, {USAGE_MATCH_TYPE_AND, {1, (char *[]){for_servers}}}};
    HTTPSPolicyCallbackData https = {{sizeof https}, AUTHTYPE_SERVER, 0, name};
    CERT_CHAIN_POLICY_PARA policy = {sizeof policy, 0, &https};
    CERT_CHAIN_POLICY_STATUS verdict = {sizeof verdict};
    if (!CRYPT32(CertGetCertificateChain)(self.engine, certificate, NULL, certificate->hCertStore,
                                          &usage, 0, NULL, &self.chain) ||
        !CRYPT32(CertVerifyCertificateChainPolicy)(CERT_CHAIN_POLICY_SSL, self.chain, &policy,
                                                   &verdict))
        return sbx_fail_os(err, "check its certificate");
    if (!verdict.dwError && !self.chain->TrustStatus.dwErrorStatus)
        return 0;
    char why[256];
    SetLastError(verdict.dwError ? verdict.dwError : (DWORD)CERT_E_CHAINING);
    sbx_last_os_error(why, sizeof why);
    return sbx_fail(err, SBX_UNAUTHORIZED, "its certificate is not trusted: %s", why);
}
