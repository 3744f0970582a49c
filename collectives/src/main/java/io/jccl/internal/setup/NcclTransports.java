package io.jccl.internal.setup;

import io.jccl.internal.config.NcclVariable;
import io.jccl.internal.config.Variable;
import io.jccl.internal.config.Variables;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Reads the variables with which NCCL's users turn transports off. JCCL's own settings overrule them. */
final class NcclTransports {
    private NcclTransports() {}

    /** Returns the names of the transports that this rank is not to use. */
    static List<String> turnedOff(Variables variables, boolean hasGpu) {
        List<String> names = new ArrayList<>();
        if (variables.isSet(Variable.TRANSPORT)) {
            return names;
        }
        if (variables
                .read(NcclVariable.NCCL_SHM_DISABLE, text -> disablesShm(text, variables, hasGpu))
                .orElse(false)) {
            names.add("shm");
        }
        if (variables.read(NcclVariable.NCCL_NET, NcclTransports::isSocket).orElse(false)) {
            names.add("ib");
        }
        return names;
    }

    /** Returns whether peer access between GPUs is forbidden, for which NCCL has two variables. */
    static boolean forbidsPeerAccess(Variables variables) {
        return variables
                .read(Variable.P2P_DISABLE, SettingParsers::flag)
                .or(() -> variables.read(
                        NcclVariable.NCCL_P2P_LEVEL,
                        level -> Set.of("LOC", "0").contains(level.toUpperCase(Locale.ROOT))))
                .orElse(false);
    }

    /** In NCCL this leaves NVLink on, and so it must here. */
    private static boolean disablesShm(String text, Variables variables, boolean hasGpu) {
        boolean disables = SettingParsers.flag(text);
        if (disables && hasGpu && !forbidsPeerAccess(variables)) {
            throw new IllegalArgumentException(
                    "Peer access between GPUs needs shared memory. To do without both, set JCCL_P2P_DISABLE=1 too.");
        }
        return disables;
    }

    private static boolean isSocket(String network) {
        return switch (network.toLowerCase(Locale.ROOT)) {
            case "socket" -> true;
            case "ib" -> false;
            default -> throw new IllegalArgumentException("It knows Socket and IB, and loads no plugin of NCCL's.");
        };
    }
}
