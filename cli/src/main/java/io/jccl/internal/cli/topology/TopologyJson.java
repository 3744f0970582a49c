package io.jccl.internal.cli.topology;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.jccl.internal.topology.AdapterInfo;
import io.jccl.internal.topology.GpuInfo;
import io.jccl.internal.topology.PciNode;
import io.jccl.internal.topology.Position;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** A chart for programs. Within a version, fields are only ever added. */
public final class TopologyJson {
    private static final int VERSION = 1;

    private TopologyJson() {}

    public static String render(TopologyReport report) {
        Gson gson = new GsonBuilder()
                .setPrettyPrinting()
                .serializeNulls()
                .disableHtmlEscaping()
                .create();
        JsonArray gpus = new JsonArray();
        for (int index = 0; index < report.gpus().size(); index++) {
            gpus.add(gpu(report, index));
        }
        JsonArray adapters = new JsonArray();
        report.machine().adapters().forEach(adapter -> adapters.add(adapter(adapter)));

        JsonObject json = new JsonObject();
        json.addProperty("version", VERSION);
        json.addProperty("source", report.machine().source());
        json.add("gpus", gpus);
        json.add("adapters", adapters);
        json.add("rings", gson.toJsonTree(report.rings().orders()));
        json.addProperty("rings_gigabytes_per_second", finite(report.rings().gigabytesPerSecond()));
        json.add("trees", gson.toJsonTree(report.trees().parents()));
        json.addProperty("trees_gigabytes_per_second", finite(report.trees().gigabytesPerSecond()));
        json.add("notes", gson.toJsonTree(report.notes()));
        return gson.toJson(json);
    }

    private static JsonObject gpu(TopologyReport report, int index) {
        GpuInfo gpu = report.gpus().get(index);
        JsonArray nvLinks = new JsonArray();
        report.gpus().forEach(peer -> nvLinks.add(peer.equals(gpu) ? 0 : gpu.nvLinksTo(peer)));
        JsonObject json = new JsonObject();
        json.addProperty("index", index);
        json.addProperty("address", gpu.address().orElse(null));
        json.add("hubs", hubs(gpu.position()));
        json.add("nvlinks", nvLinks);
        json.addProperty("nvswitch", gpu.nvLinks().switched() > 0);
        json.addProperty(
                "adapter",
                report.nearestTo(index).map(nearest -> nearest.adapter().name()).orElse(null));
        json.addProperty(
                "adapter_distance",
                report.nearestTo(index)
                        .map(nearest -> nearest.distance().name())
                        .orElse(null));
        return json;
    }

    private static JsonObject adapter(AdapterInfo adapter) {
        JsonObject json = new JsonObject();
        json.addProperty("name", adapter.name());
        json.addProperty("address", adapter.address().isEmpty() ? null : adapter.address());
        json.add("hubs", hubs(adapter.position()));
        json.addProperty("rdma", adapter.rdma());
        json.addProperty("gigabytes_per_second", adapter.hasKnownSpeed() ? finite(adapter.gigabytesPerSecond()) : null);
        return json;
    }

    private static JsonArray hubs(Position position) {
        JsonArray names = new JsonArray();
        position.ancestors().stream().map(PciNode::name).forEach(names::add);
        return names;
    }

    private static @Nullable BigDecimal finite(double number) {
        return Double.isFinite(number) ? new BigDecimal(TopologyReport.rounded(number)) : null;
    }
}
