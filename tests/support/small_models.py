"""Small networks of random weights, with the interfaces of published transformers and ONNX models."""

import numpy as np

SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "conv_dim": [16] * 7,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 2,
    "initializer_range": 0.2,
}
HEAD = {"tdnn_dim": [16, 16, 16, 16, 24], "xvector_output_dim": 12, "num_labels": 7}
#: How the large models differ from the base ones.
LARGE = {"feat_extract_norm": "layer", "do_stable_layer_norm": True, "conv_bias": True}


def write_transformer(folder, architecture="Wav2Vec2Model", *, seed=0, do_normalize=True, **settings):
    import torch
    import transformers

    torch.manual_seed(seed)
    model_class = getattr(transformers, architecture)
    sizes = SIZES | (HEAD if architecture.endswith("XVector") else {})
    model = model_class(model_class.config_class(**sizes | settings))
    with torch.no_grad():
        for weights in model.parameters():  # Biases and normalisations start as 0 or 1.
            weights += 0.1 * torch.randn_like(weights)
    model.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=do_normalize).save_pretrained(folder)
    return folder


def transformers_outputs(source, clips, architecture="AutoModel"):
    """What transformers itself gives for each clip alone."""
    import torch
    import transformers

    model = getattr(transformers, architecture).from_pretrained(source, use_kernels=False)
    front = transformers.AutoFeatureExtractor.from_pretrained(source)
    with torch.inference_mode():
        inputs = [front(clip, sampling_rate=16000, return_tensors="pt") for clip in clips]
        return [model(**given, output_hidden_states=True) for given in inputs]


GRAPH = """
<ir_version: 8, opset_import: ["" : 14, "lab" : 1]>
speaker (float[{shape}] {input}) => (float[B, 10] embs) {{
    channels = Transpose<perm = [0, 2, 1]>({input})
    heard = Conv<dilations = [7]>(channels, taps)
    active = {activation}(heard)
    pooled = ReduceMean<axes = [2], keepdims = 0>(active)
    embs = MatMul(pooled, projection)
}}
"""


def write_onnx(path, input="feats", shape="B, T, 80", activation="Relu", seed=0, metadata=None, **saving):
    """A network that sees 15 frames at once, as a TDNN does."""
    import onnx

    model = onnx.parser.parse_model(GRAPH.format(input=input, shape=shape, activation=activation))
    rng = np.random.default_rng(seed)
    for name, size in (("taps", (32, 80, 3)), ("projection", (32, 10))):
        weights = rng.normal(0, 0.1, size).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
    onnx.helper.set_model_props(model, metadata or {})
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path, **saving)
    return path
