package com.invaract.sparkadapter.bench;

import com.invaract.sparkadapter.bench.TimedGate.Timing;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Times the gate beside Spark's own analysis of each TPC-DS query, as a fresh INSERT each round.
 */
public final class TpcdsBenchmark {
  private static final int WARM_UP = Integer.getInteger("bench.warmUp", 30);
  private static final int ROUNDS = Integer.getInteger("bench.rounds", 9);

  private TpcdsBenchmark() {}

  public static void main(String[] arguments) throws Exception {
    try (TimedGate gate = new TimedGate()) {
      TpcdsWrites writes = new TpcdsWrites(gate.spark);
      writes.results.forEach(
          (table, columns) ->
              gate.spark.sql("CREATE TABLE " + table + " (" + columns.toDDL() + ") USING parquet"));
      gate.open(writes.contract, Map.of());
      Map<String, List<Timing>> rounds = new TreeMap<>();
      for (int round = -WARM_UP; round < ROUNDS; round++) {
        for (var query : writes.queries.entrySet()) {
          Timing timing = gate.analyse("INSERT INTO " + query.getKey() + " " + query.getValue());
          if (round >= 0) {
            rounds.computeIfAbsent(query.getKey(), unused -> new ArrayList<>()).add(timing);
          }
        }
      }
      List<Map.Entry<String, Timing>> ranked =
          rounds.entrySet().stream()
              .map(query -> Map.entry(query.getKey(), TimedGate.median(query.getValue())))
              .sorted(
                  Comparator.comparingDouble(
                      query -> (double) query.getValue().gate() / query.getValue().analysis()))
              .toList();
      System.out.printf("%n%d TPC-DS writes on Spark %s%n", ranked.size(), gate.spark.version());
      print("The median ratio", ranked.get(ranked.size() / 2));
      print("The worst ratio", ranked.get(ranked.size() - 1));
    }
  }

  private static void print(String rank, Map.Entry<String, Timing> query) {
    System.out.println(TimedGate.row(rank + ", " + query.getKey(), query.getValue()));
  }
}
