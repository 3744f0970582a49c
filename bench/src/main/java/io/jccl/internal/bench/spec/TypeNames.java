package io.jccl.internal.bench.spec;

import io.jccl.DataType;

/** What nccl-tests calls the data types. */
public final class TypeNames {
    private TypeNames() {}

    public static String of(DataType type) {
        return switch (type) {
            case INT8 -> "int8";
            case UINT8 -> "uint8";
            case INT32 -> "int32";
            case UINT32 -> "uint32";
            case INT64 -> "int64";
            case UINT64 -> "uint64";
            case FLOAT16 -> "half";
            case BFLOAT16 -> "bfloat16";
            case FLOAT32 -> "float";
            case FLOAT64 -> "double";
            case FLOAT8_E4M3 -> "f8e4m3";
            case FLOAT8_E5M2 -> "f8e5m2";
        };
    }
}
