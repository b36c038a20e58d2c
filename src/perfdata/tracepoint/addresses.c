#include "perfdata/tracepoint/addresses.h"

#include <arpa/inet.h>

enum {
    IPV4_SIZE = 4,
    IPV6_SIZE = 16,
    MAC_SIZE = 6,
    UUID_SIZE = 16
};

static bool print_ipv4(const char *extension, struct cursor *bytes, struct output *out) {
    const uint8_t *address = cursor_bytes(bytes, IPV4_SIZE);
    bool reversed = strchr(extension, 'l') || (strchr(extension, 'h') && !bytes->swap);
    for (int i = 0; address && i < IPV4_SIZE; i++)
        output_printf(out, "%s%0*u", i ? "." : "", *extension == 'i' ? 3 : 0,
                      address[reversed ? IPV4_SIZE - 1 - i : i]);
    return address;
}

static bool print_ipv6(const char *extension, struct cursor *bytes, struct output *out) {
    const uint8_t *address = cursor_bytes(bytes, IPV6_SIZE);
    char compressed[INET6_ADDRSTRLEN];
    if (!address)
        return false;
    if (*extension == 'I' && strchr(extension, 'c'))
        output_str(out, inet_ntop(AF_INET6, address, compressed, sizeof compressed));
    else
        for (int i = 0; i < IPV6_SIZE; i += 2)
            output_printf(out, "%s%02x%02x", i && *extension == 'I' ? ":" : "", address[i],
                          address[i + 1]);
    return true;
}

// A struct sockaddr_in or sockaddr_in6. One of another family prints as nothing.
static bool print_socket(const char *extension, struct cursor *bytes, struct output *out) {
    uint16_t family = cursor_u16(bytes);
    const uint8_t *port = cursor_bytes(bytes, sizeof(uint16_t));
    bool with_port = strchr(extension, 'p');
    if (!port || (family != AF_INET && family != AF_INET6))
        return port;
    if (family == AF_INET) {
        print_ipv4(extension, bytes, out);
    } else {
        cursor_u32(bytes); // the flow label
        output_str(out, with_port ? "[" : "");
        print_ipv6(extension, bytes, out);
        output_str(out, with_port ? "]" : "");
    }
    if (with_port)
        output_printf(out, ":%u", ntohs(load_u16(port)));
    return true;
}

static bool print_mac(const char *extension, struct cursor *bytes, struct output *out) {
    const uint8_t *address = cursor_bytes(bytes, MAC_SIZE);
    const char *separator = *extension == 'm' ? "" : extension[1] == 'F' ? "-" : ":";
    for (int i = 0; address && i < MAC_SIZE; i++)
        output_printf(out, "%s%02x", i ? separator : "",
                      address[extension[1] == 'R' ? MAC_SIZE - 1 - i : i]);
    return address;
}

static bool print_uuid(char form, struct cursor *bytes, struct output *out) {
    static const uint8_t little_endian[] = {3, 2, 1, 0, 5, 4, 7, 6};
    const uint8_t *uuid = cursor_bytes(bytes, UUID_SIZE);
    for (size_t i = 0; uuid && i < UUID_SIZE; i++) {
        bool swapped = (form == 'l' || form == 'L') && i < sizeof little_endian;
        output_str(out, i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "");
        output_printf(out, form == 'B' || form == 'L' ? "%02X" : "%02x",
                      uuid[swapped ? little_endian[i] : i]);
    }
    return uuid;
}

bool address_print(const char *extension, struct cursor bytes, struct output *out) {
    switch (*extension) {
    case 'I':
    case 'i':
        return extension[1] == '4'   ? print_ipv4(extension, &bytes, out)
               : extension[1] == '6' ? print_ipv6(extension, &bytes, out)
                                     : extension[1] == 'S' && print_socket(extension, &bytes, out);
    case 'M':
    case 'm':
        return print_mac(extension, &bytes, out);
    case 'U':
        return print_uuid(extension[1], &bytes, out);
    default:
        return false;
    }
}
