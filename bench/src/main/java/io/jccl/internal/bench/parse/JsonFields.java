package io.jccl.internal.bench.parse;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;

/** The fields of a JSON object. Each method throws {@link IllegalArgumentException} for one of the wrong kind. */
record JsonFields(JsonObject object) {
    static JsonFields of(String name, JsonElement element) {
        if (!element.isJsonObject()) {
            throw new IllegalArgumentException(name + " is not an object");
        }
        return new JsonFields(element.getAsJsonObject());
    }

    boolean has(String name) {
        return object.has(name) && !object.get(name).isJsonNull();
    }

    JsonFields fields(String name) {
        return has(name) ? of(name, object.get(name)) : new JsonFields(new JsonObject());
    }

    JsonArray list(String name) {
        if (has(name) && !object.get(name).isJsonArray()) {
            throw new IllegalArgumentException(name + " is not a list");
        }
        return has(name) ? object.getAsJsonArray(name) : new JsonArray();
    }

    String text(String name) {
        if (!has(name) || !object.get(name).isJsonPrimitive()) {
            throw new IllegalArgumentException(name + (has(name) ? " is not a plain value" : " is missing"));
        }
        return object.get(name).getAsString().strip();
    }

    String text(String name, String fallback) {
        return has(name) ? text(name) : fallback;
    }

    int whole(String name, int fallback) {
        long value = has(name) ? Result.amount(name, text(name)) : fallback;
        if (value > 999_999_999) {
            throw new IllegalArgumentException(name + " is too large");
        }
        return (int) value;
    }
}
