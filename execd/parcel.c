#include "execd/parcel.h"

#include <string.h>
#include <sys/socket.h>

typedef union {
    char bytes[CMSG_SPACE(PARCEL_MAX_FDS * sizeof(int))];
    struct cmsghdr header;
} Room;

bool parcel_send(int socket, const char *text, const int *fds, size_t count)
{
    Room room = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){(char *)text, strlen(text)},
                             .msg_iovlen = 1};
    if (count > 0) {
        room.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof *fds),
                                       .cmsg_level = SOL_SOCKET,
                                       .cmsg_type = SCM_RIGHTS};
        memcpy(room.bytes + CMSG_LEN(0), fds, count * sizeof *fds);
        message.msg_control = &room;
        message.msg_controllen = CMSG_SPACE(count * sizeof *fds);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

ssize_t parcel_receive(int socket, Parcel *parcel)
{
    Room room;
    struct msghdr message = {.msg_iov = &(struct iovec){parcel->text, sizeof parcel->text - 1},
                             .msg_iovlen = 1,
                             .msg_control = &room,
                             .msg_controllen = CMSG_LEN(sizeof parcel->fds)};
    ssize_t size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header = size > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    parcel->text[size > 0 ? size : 0] = '\0';
    parcel->count = header ? (header->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;
    memcpy(parcel->fds, room.bytes + CMSG_LEN(0), parcel->count * sizeof(int));
    return size;
}
