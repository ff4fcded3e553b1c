/* How an HTTP request becomes a WebSocket. */
#include <string.h>

#include "base/sha1.h"
#include "base/system.h"
#include "base/text.h"
#include "http/websocket.h"

enum {
    KEY_SIZE = 24 /* 16 bytes in base64 */
};

static void add_proof(struct sbx_buf *out, const char *key)
{
    static const char salt[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    struct sbx_sha1 digest = sbx_sha1(key, strlen(key), salt, strlen(salt));
    sbx_buf_add_base64(out, digest.bytes, sizeof digest.bytes);
}

static bool is_upgrade(const struct sbx_http *message)
{
    return sbx_http_lists(message, "Upgrade", "websocket") &&
           sbx_http_lists(message, "Connection", "upgrade");
}

bool sbx_wants_websocket(const struct sbx_exchange *exchange)
{
    return is_upgrade(&exchange->request);
}

int sbx_websocket_accept(struct sbx_exchange *exchange, struct sbx_stream **out,
                         struct sbx_error *err)
{
    const struct sbx_http *request = &exchange->request;
    const char *key = sbx_http_field(request, "Sec-WebSocket-Key");
    if (!is_upgrade(request) || !sbx_equal(exchange->method, "GET") || !request->is_complete ||
        !sbx_equal(sbx_http_field(request, "Sec-WebSocket-Version"), "13") || !key ||
        strlen(key) != KEY_SIZE)
        return sbx_fail(err, SBX_INVALID_REQUEST, "this needs a WebSocket handshake, version 13");
    SBX_AUTO_BUF struct sbx_buf proof = {0};
    add_proof(&proof, key);
    sbx_exchange_add_field(exchange, "Upgrade", "websocket");
    sbx_exchange_add_field(exchange, "Connection", "Upgrade");
    sbx_exchange_add_field(exchange, "Sec-WebSocket-Accept", sbx_buf_text(&proof));
    if (sbx_exchange_respond(exchange, 101, NULL, NULL, 0, err) < 0)
        return -1;
    return sbx_websocket_open(sbx_exchange_take_over(exchange, 101), false, out, err);
}

int sbx_websocket_connect(const struct sbx_http_request *request, struct sbx_http *response,
                          struct sbx_stream **out, struct sbx_error *err)
{
    uint64_t nonce[] = {sbx_random(), sbx_random()};
    SBX_AUTO_BUF struct sbx_buf key = {0};
    SBX_AUTO_BUF struct sbx_buf proof = {0};
    sbx_buf_add_base64(&key, nonce, sizeof nonce);
    add_proof(&proof, sbx_buf_text(&key));
    SBX_AUTO_FREE char *key_field = sbx_format("Sec-WebSocket-Key: %s", sbx_buf_text(&key));
    if (!key_field)
        return sbx_fail_memory(err);

    struct sbx_http_request upgrade = *request;
    upgrade.method = "GET";
    upgrade.fields = (const char *[]){"Upgrade: websocket", "Connection: Upgrade",
                                      "Sec-WebSocket-Version: 13", key_field, NULL};
    struct sbx_http_connection *connection = NULL;
    if (sbx_http_fetch(&upgrade, response, &connection, err) < 0)
        return -1;
    if (!connection)
        return 0;
    if (is_upgrade(response) &&
        sbx_equal(sbx_http_field(response, "Sec-WebSocket-Accept"), sbx_buf_text(&proof)))
        return sbx_websocket_open(connection, true, out, err);
    connection->stream.close(&connection->stream);
    return sbx_fail(err, SBX_INTERNAL, "the server's WebSocket handshake is wrong");
}
