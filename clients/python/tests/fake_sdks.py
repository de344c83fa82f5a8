"""Fakes of the calls that the README makes, with the signatures that the SDKs document."""

from types import SimpleNamespace

destroyed = []


class E2BSandbox:
    sandbox_id = "e2b-1"

    @classmethod
    def create(cls, template=None, timeout=None, metadata=None, envs=None):
        return cls()

    def get_info(self):
        return SimpleNamespace(cpu_count=8, memory_mb=8192)

    def set_timeout(self, timeout):
        pass

    def pause(self, keep_memory=True):
        pass

    def connect(self, timeout=None):
        return self

    def kill(self):
        destroyed.append(self.sandbox_id)


class Daytona:
    def create(self, params=None, *, timeout=60):
        process = SimpleNamespace(exec=lambda command: None)
        return SimpleNamespace(id="day-1", cpu=1, memory=1, process=process, delete=lambda timeout=60: destroyed.append("day-1"))


async def modal_lookup(name, *, create_if_missing=False):
    return name


async def modal_create(*args, app, timeout=300, gpu=None, cpu=None, memory=None):
    async def terminate(*, wait=False):
        destroyed.append("modal-1")

    return SimpleNamespace(object_id="modal-1", terminate=SimpleNamespace(aio=terminate))


MODULES = {
    "e2b": SimpleNamespace(Sandbox=E2BSandbox),
    "daytona": SimpleNamespace(Daytona=Daytona),
    "modal": SimpleNamespace(
        App=SimpleNamespace(lookup=SimpleNamespace(aio=modal_lookup)),
        Sandbox=SimpleNamespace(create=SimpleNamespace(aio=modal_create)),
    ),
}


def create_sandbox(provider):
    name = f"own-{provider}"
    return SimpleNamespace(id=name, exec=lambda command: None, destroy=lambda: destroyed.append(name))
