package io.jccl.internal.util;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;

/** Formats lists of ranks and other pieces of error messages. */
public final class Formats {
    private Formats() {}

    /** Returns "rank 3" or "ranks 0-2, 5". */
    public static String ranks(Collection<Integer> ranks) {
        return (ranks.stream().distinct().count() == 1 ? "rank " : "ranks ") + runs(ranks);
    }

    /** Returns "1 rank" or "2 ranks". */
    public static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** Returns a constant's name as commands and files spell it, such as "all_reduce". */
    public static String lowerCase(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** Returns "3" or "0-2, 5". */
    public static String runs(Collection<Integer> numbers) {
        int[] sorted =
                numbers.stream().mapToInt(Integer::intValue).distinct().sorted().toArray();
        List<String> runs = new ArrayList<>();
        int first = 0;
        for (int i = 0; i < sorted.length; i++) {
            if (i + 1 == sorted.length || sorted[i + 1] != sorted[i] + 1) {
                runs.add(first == i ? Integer.toString(sorted[i]) : sorted[first] + "-" + sorted[i]);
                first = i + 1;
            }
        }
        return String.join(", ", runs);
    }

    /** Returns the text with a capital first letter. */
    public static String capitalize(String text) {
        return Character.toUpperCase(text.charAt(0)) + text.substring(1);
    }
}
