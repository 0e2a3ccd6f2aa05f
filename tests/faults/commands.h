// A small run of each command, and of each way through one that allocates or writes differently.
#ifndef GEMBED_TESTS_FAULTS_COMMANDS_H
#define GEMBED_TESTS_FAULTS_COMMANDS_H

struct Command {
    const char *name, *line;
    bool takes_device = false;
    int stride = 1; // a run that fits a ranker is too long to fail at every call
};

#define TRAIN "train ../graph.csv --dim 3 --epochs 1 --negatives 2 -o out "
#define CHECKPOINTED                                                                                         \
    "train ../tree.gz --dim 2 --epochs 50 --negatives 1 --deterministic --checkpoint-every 1e-6 -o out"
#define VIEWS "--features ../left.tsv --features ../right.tsv "

inline const Command kCommands[] = {
    {"Train", TRAIN "--json", true},
    {"TrainOnAClosure", "train ../tree.gz --closure --dim 2 --epochs 1 -o -", true},
    {"TrainOnWalks", TRAIN "--preset deepwalk --window 3 --p 2 --q 0.5", true},
    {"TrainOnAFixedSample", TRAIN "--sampler simple --samples 20", true},
    {"TrainFromAModel", "train ../more.csv --init ../model --freeze --epochs 1 -o out", true},
    {"TrainAndPropagate", TRAIN "--propagate --context", true},
    {"TrainForLinks", TRAIN "--task links --radius 2 --guarantee", false, 13},
    {"TrainAPlacer", "train ../tree.tsv --task hierarchy --features ../left.tsv --dim 2 --epochs 1 -o out",
     false, 3},
    {"TrainNewLeaves", "train ../tree.tsv --init ../taxonomy --direct-weight 2 --epochs 1 -o out"},
    {"TrainWips", TRAIN "--space wips", true},
    {"TrainDeterministically", TRAIN "--deterministic --space wips", true},
    {"TrainWithCheckpoints", CHECKPOINTED, true},
    {"TrainFromACheckpoint", CHECKPOINTED " --resume", true},
    {"TrainInParts", "train ../blocks.tsv --dim 32 --negatives 2 --epochs 0.01 --memory 24K -o out", true},
    {"TrainInPartsWithGuests",
     "train ../blocks.tsv --directed --dim 32 --negatives 3 --hard-negatives 2 --epochs 0.005 --memory 24K "
     "-o out",
     true},
    {"TrainEncoders",
     "train ../links.tsv " VIEWS "--dim 2 --hidden 4 --epochs 0.1 --batch 4 --negatives 2 -o out", true},
    {"TrainOnSparseFeatures", TRAIN "--features ../sparse.txt --hidden 4 --epochs 0.1 --batch 4", true},
    {"TrainEncodersWithCheckpoints",
     "train ../links.tsv " VIEWS
     "--dim 2 --hidden none --epochs 1 --batch 4 --negatives 2 --checkpoint-every 1e-6 -o out"},
    {"TrainWithNames", "train ../more.csv --init ../named --names ../labels.tsv --epochs 1 -o out"},
    {"TrainOnAnOntology", "train ../terms.obo --relationships part_of --names ../terms.obo --dim 2 --epochs "
                          "1 --negatives 1 -o out"},
    {"TrainOnTriples", "train ../triples.csv --relations --dim 3 --negatives 2 --epochs 1 -o out", true},
    {"TrainFromTriples", "train ../facts.nt --init ../typed --epochs 1 -o out"},
    {"InfoOnATypedOntology", "info ../terms.obo --relations"},
    {"EvalTriples", "eval ../typed ../facts.nt --known ../triples.csv", true},
    {"PredictHeads", "predict ../typed n1 --relation next --heads --known ../triples.csv --json", true},
    {"ScoreTriples", "score ../typed ../facts.nt --json"},
    {"SplitTriples", "split ../triples.csv --relations --train train.tsv --test test.tsv"},
    {"ExportRelations", "export ../typed -o out.npy"},
    {"InfoOnPaths", "info ../paths.csv --paths > --columns path"},
    {"InfoOnTheBuild", "info --json"},
    {"InfoOnAGraph", "info ../graph.mtx --encoding cp1252"},
    {"InfoOnAModel", "info ../encoder --kind model --json"},
    {"ExportTsv", "export ../model --coords lorentz"},
    {"ExportTangent", "export ../model --coords tangent -o out.bin"},
    {"ExportWord2vec", "export ../model --format word2vec -o out"},
    {"ExportWord2vecBinary", "export ../model --format word2vec-bin -o out"},
    {"ExportCsv", "export ../model --format csv -o out.csv"},
    {"ExportNpy", "export ../model -o out.npy"},
    {"ExportForTheProjector", "export ../model --format projector --labels ../labels.tsv -o out.tsv"},
    {"EvalRanking", "eval ../model ../tree.tsv --known ../graph.csv --queries 5 --json", true},
    {"EvalNewNodes", "eval ../encoder ../more.csv --features ../new.tsv", true},
    {"EvalLabels", "eval ../model --labels ../labels.tsv --repeats 1 --regularization 1e4", true},
    {"SplitByEdge", "split ../graph.csv --train train.tsv --test test.tsv.gz"},
    {"SplitByNode", "split ../tree.tsv --closure --by node --train train.tsv --test -"},
    {"Nearest", "nearest ../model --all -k 2 --known ../graph.csv", true},
    {"NearestByAnalogy", "nearest ../model n1 -k 2 --plus n2 --minus n3 --json", true},
    {"NearestWithNames", "nearest ../named n1 -k 2 --json"},
    {"Predict", "predict ../ranker --known ../graph.csv n1 n2 -k 30 --json", true},
    {"PredictTopPairs", "predict ../model --known ../graph.csv --top 5"},
    {"EvalRanker", "eval ../ranker ../tree.tsv --known ../graph.csv"},
    {"Place", "predict ../placer --features ../new.tsv --known ../tree.tsv --json"},
    {"EvalPlacer", "eval ../placer ../tree.tsv --features ../left.tsv"},
    {"NearestChildren", "nearest ../taxonomy n1 --children"},
    {"SplitByLeaf", "split ../tree.tsv --by leaf --train train.tsv --test test.tsv"},
    {"Score", "score ../model ../graph.csv"},
    {"ScoreAsJson", "score ../model ../more.csv --json"},
    {"ScoreWithNames", "score ../named ../tree.tsv --json"},
    {"PlotSvg", "plot ../taxonomy --edges ../tree.tsv --labels ../labels.tsv -o out.svg"},
    {"PlotHtml", "plot ../model --edges ../graph.csv --labels ../labels.tsv --max-nodes 6 -o out.html"},
    {"PlotBranches", "plot ../hierarchy --edges ../tree.tsv -o out.html"},
    {"PlotLikeliestParents", "plot ../hierarchy -o out.svg"},
    {"PlotATree", "plot ../points.tsv --projection branches -o out.svg"},
    {"Bound", "bound ../graph.csv --space euclidean --radius 1 --samples 1000 --target 0.1", true},
    {"BoundOfAModel", "bound ../graph.csv --model ../simple --fresh-samples 100 --json", true},
    {"BoundOfAModelWithViews", "bound ../links.tsv --model ../views --fresh-samples 100 --json"},
    {"Select", "select ../graph.csv --space hyperbolic --dim 2,3 --radius 2 --epochs 0.5 --negatives 2 "
               "--device cpu -o out"},
    {"SelectAmongOne",
     "select ../tree.gz --closure --fraction 0.2 --space euclidean --dim 2 --radius 2 --epochs 0.5 "
     "--negatives 2",
     true},
    {"Tree", "tree ../tree.gz -o out.gz"},
    {"CdmcaDense", "cdmca " VIEWS "--links ../links.tsv --solver dense -o out", true},
    {"CdmcaCrossValidated", "cdmca " VIEWS "--gamma cv --cv-repeats 1 -o out"},
    {"CdmcaDiagonal",
     "cdmca " VIEWS "--links ../links.tsv --link-weights 2 --solver diagonal --dim 1 --tolerance 0.1 -o out"},
    {"NearestByCosine", "nearest ../model n1 -k 2 --cosine"},
    {"CdmcaIterative", "cdmca " VIEWS "--solver iterative --dim 1 --tolerance 0.1 -o out", true},
    {"CdmcaWithCheckpoints",
     "cdmca " VIEWS "--solver iterative --dim 1 --tolerance 0.1 --checkpoint-every 1e-6 -o out"},
    {"Embed", "embed ../encoder --features ../left.tsv"},
    {"EmbedAndAppend", "embed ../encoder --features ../new.tsv --append -o out"},
    {"GenerateATree", "generate tree"},
    {"GenerateRmat", "generate rmat --nodes 16 --edges 50 -o out.gz"},
    {"GenerateBlocks", "generate sbm --nodes 16 --edges 50 --blocks 2 -o out --labels labels"},
    {"Bench", "bench --size quick --workload hyperbolic-10-cache,ranking-10,nu --json"},
    {"BenchComparison", "bench --compare ../bench.json ../bench.json"},
    {"Check", "check --size quick --only products,eigenvalues,ranking-10 --json", true},
};

#endif
