import static io.jccl.schedule.Place.Local.*;

import io.jccl.schedule.*;
import java.util.List;
import java.util.stream.IntStream;

/** All-reduce on a grid of ranks: reduce-scatter along rows and then columns, and all-gather in the reverse order. */
public class Torus implements Algorithm {
    @Override
    public String name() {
        return "torus";
    }

    @Override
    public boolean supports(Collective collective) {
        return collective == Collective.ALL_REDUCE;
    }

    @Override
    public Schedule schedule(Role role) {
        int n = role.size();
        int rows = IntStream.rangeClosed(1, (int) Math.sqrt(n)).reduce(1, (best, d) -> n % d == 0 ? d : best);
        ScheduleBuilder schedule = new ScheduleBuilder(n, rows);
        Axis row = new Axis(schedule.lane(), role.rank(), n / rows, 1, 0, rows);
        Axis column = new Axis(row.lane, role.rank(), rows, row.size, role.rank() % row.size * rows, 1);
        row.sum(INPUT);
        column.sum(OUTPUT);
        column.spread();
        row.spread();
        return schedule.build();
    }

    /**
     * A row or column, as a ring of ranks {@code stride} apart. They own {@code each} chunks, from {@code first} on.
     */
    record Axis(Lane lane, int rank, int size, int stride, int first, int each) {
        void sum(Place own) {
            for (int hop = 1; hop <= size; hop++) {
                List<Place> sources = hop == 1 ? List.of(own) : List.of(lane.link(behind(1)), own);
                lane.step(chunksOf(behind(hop)), sources, List.of(hop == size ? OUTPUT : lane.link(behind(-1))));
            }
        }

        void spread() {
            for (int hop = 1; hop < size; hop++) {
                lane.send(chunksOf(behind(hop - 1)), OUTPUT, behind(-1));
                lane.recv(behind(1), chunksOf(behind(hop)), OUTPUT);
            }
        }

        int behind(int hops) {
            return rank + (Math.floorMod(rank / stride - hops, size) - rank / stride % size) * stride;
        }

        List<Integer> chunksOf(int owner) {
            int start = first + owner / stride % size * each;
            return IntStream.range(start, start + each).boxed().toList();
        }
    }
}
