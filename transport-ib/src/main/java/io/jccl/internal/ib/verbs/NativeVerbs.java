package io.jccl.internal.ib.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.internal.ib.verbs.Structs.IbvDevice;
import java.io.File;
import java.util.ArrayList;
import java.util.List;

/** The adapters that libibverbs lists. */
final class NativeVerbs implements Verbs {
    private static final String LIBRARY = "libibverbs.so.1";
    private static final File KERNEL_DEVICES = new File("/sys/class/infiniband");

    private interface Use<T> {
        T apply(RdmaLibrary library, List<Long> devices) throws VerbsException;
    }

    @Override
    public List<String> adapters() throws VerbsException {
        // Most machines have none, and should not pay for linking native code to learn that.
        String[] known = KERNEL_DEVICES.list();
        if (known == null || known.length == 0) {
            throw new VerbsException("there is no RDMA adapter");
        }
        protectFromForks();
        return withDevices(
                (_, devices) -> devices.stream().map(IbvDevice.NAME::getString).toList());
    }

    @Override
    public Adapter open(String name, boolean relaxedOrdering) throws VerbsException {
        return withDevices((library, devices) -> {
            for (long device : devices) {
                if (IbvDevice.NAME.getString(device).equals(name)) {
                    return new NativeAdapter(library, device, relaxedOrdering);
                }
            }
            throw new VerbsException("it has been removed");
        });
    }

    /**
     * Before Linux 5.12, a fork makes pinned pages copy-on-write, and the adapter keeps those that the parent leaves.
     * On such a kernel this has libibverbs keep registered pages out of children. It must precede all registration.
     */
    private static void protectFromForks() throws VerbsException {
        RdmaLibrary library = RdmaLibrary.load(LIBRARY);
        try {
            library.check("ibv_fork_init");
        } catch (VerbsException e) {
            throw new VerbsException(
                    e.getMessage() + ", so a fork could make the adapters send stale data. If another library has"
                            + " registered memory first, set RDMAV_FORK_SAFE=1");
        }
    }

    private static <T> T withDevices(Use<T> use) throws VerbsException {
        RdmaLibrary library = RdmaLibrary.load(LIBRARY);
        long list = library.create("ibv_get_device_list", 0);
        try {
            List<Long> devices = new ArrayList<>();
            for (long at = list; Field.MEMORY.get(JAVA_LONG, at) != 0; at += Long.BYTES) {
                devices.add(Field.MEMORY.get(JAVA_LONG, at));
            }
            return use.apply(library, devices);
        } finally {
            library.release("ibv_free_device_list", list);
        }
    }
}
