package com.invaract.sparkadapter.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.invaract.sparkadapter.testing.Cli;
import com.invaract.sparkadapter.testing.DraftFile;
import com.invaract.sparkadapter.testing.Job;
import com.invaract.sparkadapter.testing.PublishedRun;
import com.invaract.sparkadapter.testing.ReplayCheck;
import java.io.IOException;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.classification.DecisionTreeClassifier;
import org.apache.spark.ml.evaluation.MulticlassClassificationEvaluator;
import org.apache.spark.ml.feature.StringIndexer;
import org.apache.spark.ml.feature.StringIndexerModel;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.tuning.CrossValidator;
import org.apache.spark.ml.tuning.CrossValidatorModel;
import org.apache.spark.ml.tuning.ParamGridBuilder;
import org.apache.spark.ml.util.MLWritable;
import org.apache.spark.ml.util.MLWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A model is one output, and its save is never stopped half way. */
@ExtendWith(ReplayCheck.class)
class ModelsTest {
  private static final String CONTRACT =
      """
      inputs: [{name: source, location: $DIR/source}]
      outputs: [{name: model, location: $DIR/models/bestModel, saveMode: overwrite}]
      """;

  private final Job job = new Job();

  @AfterEach
  void forgetSession() {
    SparkSession.clearActiveSession();
  }

  private Dataset<Row> rows() {
    return job.admin.sql("SELECT id AS x, string(id % 2) AS kind FROM range(12)");
  }

  private StringIndexer indexer() {
    return new StringIndexer().setInputCol("kind").setOutputCol("label");
  }

  private Pipeline pipeline() {
    var features = new VectorAssembler().setInputCols(new String[] {"x"}).setOutputCol("features");
    return new Pipeline()
        .setStages(new PipelineStage[] {indexer(), features, new DecisionTreeClassifier()});
  }

  /** Writers find their session among the active ones. */
  private MLWriter writer(MLWritable model) {
    SparkSession.setActiveSession(job.spark);
    return model.write();
  }

  private void saveTwice(MLWritable model, String folder) throws IOException {
    writer(model).save(job.path(folder));
    writer(model).overwrite().save(job.path(folder));
  }

  @Test
  void aTunedPipelineIsOneOutput() throws Exception {
    CrossValidatorModel model =
        new CrossValidator()
            .setEstimator(pipeline())
            .setEvaluator(new MulticlassClassificationEvaluator())
            .setEstimatorParamMaps(new ParamGridBuilder().build())
            .setNumFolds(2)
            .setCollectSubModels(true)
            .fit(rows());
    job.under(CONTRACT, PublishedRun.settings(job, "failOnMissingOutput=true"));

    writer(model).save(job.path("models/bestModel"));

    assertThat(CrossValidatorModel.load(job.path("models/bestModel")).subModels())
        .hasDimensions(2, 1);
    PublishedRun published = PublishedRun.by(job).eachCheckHasItsWrite();
    assertThat(PublishedRun.fields(published.writes(), "location", "format"))
        .containsOnly("file:" + job.path("models/bestModel") + ",mllib");
    assertThat(published.checks().get(0).get("unchecked").toString()).contains("the inputs");
  }

  @Test
  void aDraftSaysSoAndPassesTheNextSave() throws Exception {
    PipelineModel model = pipeline().fit(rows());
    job.under("", DraftFile.settings(job));
    writer(model).save(job.path("model"));
    DraftFile draft = DraftFile.by(job);
    assertThat(draft.text()).containsOnlyOnce("location:").contains("/model\n", "format: mllib");
    assertThat(draft.text()).doesNotContain("\n#");

    job.under("", draft.enforcing(job, "report=$DIR-report"));
    writer(model).overwrite().save(job.path("model"));
    assertThat(PipelineModel.load(job.path("model")).stages()).hasSize(3);
    job.gate.observer.end();
    Cli.passes("check", job.folder + "-report", "--contract", job.path("draft.yaml"));
  }

  @Test
  void aSaveElsewhereCompletesAndIsReported() throws Exception {
    StringIndexerModel model = indexer().fit(rows());
    job.under(CONTRACT, PublishedRun.settings(job));

    saveTwice(model, "elsewhere");

    assertThat(StringIndexerModel.load(job.path("elsewhere")).labelsArray()[0]).hasSize(2);
    PublishedRun published = PublishedRun.by(job);
    assertThat(published.report().get("status").asText()).isEqualTo("FAIL");
    assertThat(PublishedRun.fields(published.checks(), "status", "enforced", "location"))
        .containsOnly("FAILED,false,file:" + job.path("elsewhere"));
  }

  @Test
  void aSaveOverAnotherKindOfOutputIsReported() throws Exception {
    StringIndexerModel model = indexer().fit(rows());
    job.under(
        "outputs: [{name: t, location: $DIR/t, schema: {fields: [{name: id, type: long}]}}]",
        PublishedRun.settings(job));
    saveTwice(model, "t");
    assertThat(PublishedRun.by(job).checks().stream().map(it -> it.at("/violations/0/type")))
        .map(JsonNode::asText)
        .containsOnly("OUTPUT_FORMAT_MISMATCH");
  }

  @Test
  void anOrdinaryWriteIsNoPartOfAModel() throws Exception {
    StringIndexerModel model = indexer().fit(rows());
    job.given("CREATE TABLE t USING parquet AS SELECT 'a' AS value")
        .under(CONTRACT.replace("saveMode: overwrite", "derivedFrom: []"));
    writer(model).save(job.path("models/bestModel"));
    Dataset<Row> stored = job.spark.table("t");
    Dataset<Row> local = job.sql("SELECT * FROM VALUES ('a') AS v(value)").coalesce(1);
    String fault = "OUTPUT_LOCATION_MISMATCH";

    job.refuses(() -> stored.write().parquet(job.path("models/bestModel/scores")), fault);
    job.refuses(
        () -> local.write().mode("overwrite").parquet(job.path("models/bestModel/data")), fault);
    job.refuses(() -> local.write().text(job.path("other/metadata")), fault);
    job.refuses(() -> local.write().parquet(job.path("other/data")), fault);
  }
}
