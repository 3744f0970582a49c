package io.jccl.internal.config;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Reads the variables of launchers, which are no settings of JCCL's. */
record LaunchVariables(Variables all) {
    boolean has(String name) {
        return !text(name).isEmpty();
    }

    String text(String name) {
        return all.readNamed(name, text -> text).orElse("");
    }

    /** Throws if it is set to anything but a count. */
    Optional<Integer> count(String name) {
        return all.readNamed(name, RankAndSize::count);
    }

    boolean isCount(String name) {
        return text(name).matches("[0-9]{1,9}");
    }

    boolean isAbove(int limit, String name) {
        return isCount(name) && Integer.parseInt(text(name)) > limit;
    }

    /** Returns each as {@code NAME=value}. */
    List<String> assignments(String... names) {
        return Arrays.stream(names).map(name -> name + "=" + text(name)).toList();
    }
}
