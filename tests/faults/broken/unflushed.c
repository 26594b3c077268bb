/* A qmaster that acknowledges what it has not flushed. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __wrap_fdatasync(int fd);

int __wrap_fdatasync(__attribute__((unused)) int fd)
{
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
