#include "execd/cgroup/device_program.h"

#include "execd/cgroup/files.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { DENY = 0, ALLOW = 1, MINOR_BITS = 20 };
enum { RESULT = BPF_REG_0, CONTEXT = BPF_REG_1, NUMBER = BPF_REG_2, OTHER = BPF_REG_3 };

typedef LIST_OF(struct bpf_insn) Program;

static void emit(Program *program, struct bpf_insn instruction)
{
    *WIRE_PUSH(program) = instruction;
}

static void emit_load(Program *program, uint8_t target, size_t offset)
{
    emit(program, (struct bpf_insn){BPF_LDX | BPF_MEM | BPF_W, target, CONTEXT, (int16_t)offset});
}

static void emit_return(Program *program, int verdict)
{
    emit(program, (struct bpf_insn){BPF_ALU64 | BPF_MOV | BPF_K, RESULT, .imm = verdict});
    emit(program, (struct bpf_insn){BPF_JMP | BPF_EXIT});
}

static void emit_return_if(Program *program, uint8_t subject, uint32_t value, int verdict)
{
    emit(program,
         (struct bpf_insn){BPF_JMP32 | BPF_JNE | BPF_K, subject, .off = 2, .imm = (int32_t)value});
    emit_return(program, verdict);
}

static Program compile(const DeviceNumberList *denied)
{
    Program program = {0};
    /* The kind of device is in the low half, and the kind of access in the high one. */
    emit_load(&program, OTHER, offsetof(struct bpf_cgroup_dev_ctx, access_type));
    emit(&program, (struct bpf_insn){BPF_ALU | BPF_AND | BPF_K, OTHER, .imm = UINT16_MAX});
    emit_return_if(&program, OTHER, BPF_DEVCG_DEV_BLOCK, ALLOW);

    emit_load(&program, NUMBER, offsetof(struct bpf_cgroup_dev_ctx, major));
    emit_load(&program, OTHER, offsetof(struct bpf_cgroup_dev_ctx, minor));
    emit(&program, (struct bpf_insn){BPF_ALU | BPF_LSH | BPF_K, NUMBER, .imm = MINOR_BITS});
    emit(&program, (struct bpf_insn){BPF_ALU | BPF_OR | BPF_X, NUMBER, OTHER});
    WIRE_EACH (device, denied) {
        emit_return_if(&program, NUMBER, device->major << MINOR_BITS | device->minor, DENY);
    }
    emit_return(&program, ALLOW);
    return program;
}

/* The kernel wants every byte that a command does not use to be zero. */
static int load(const Program *program)
{
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    request.insns = (uintptr_t)program->val;
    request.insn_cnt = program->len;
    request.license = (uintptr_t) "";
    return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
}

static bool attach(int program, const char *folder)
{
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.target_fd = cgroup_file_open(folder, ".", O_RDONLY | O_DIRECTORY);
    request.attach_bpf_fd = program;
    request.attach_type = BPF_CGROUP_DEVICE;
    request.attach_flags = BPF_F_ALLOW_MULTI;
    bool attached = syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) == 0;
    close((int)request.target_fd);
    return attached;
}

bool device_program_attach(const char *folder, const DeviceNumberList *denied, GError **error)
{
    Program program = compile(denied);
    int fd = load(&program);
    bool attached = (fd >= 0 && attach(fd, folder)) ||
                    error_set_errno(error, "can't keep %s off the devices of others", folder);
    close(fd);
    g_free(program.val);
    return attached;
}
