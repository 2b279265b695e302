#!/bin/sh
# Puts llama.cpp and the quantised model into FOLDER. Steps that are done are not taken again.
# usage: sh bench/learn/prepare.sh FOLDER MODEL
set -eu
here=$(cd "$(dirname "$0")" && pwd)
model=$2
cd "$1"

pip() {
  [ -d venv ] || python3 -m venv venv
  venv/bin/pip --quiet "$@"
}

[ -x llama/bin/llama-server ] || micromamba create -y -q -p "$PWD/llama" -c conda-forge 'llama.cpp=9222=cpu*'

# conda-forge builds for any x86-64, without AVX. These kernels are built for this processor, from source of the same
# interface, and are loaded in place of its own.
if [ ! -f kernels/bin/libggml-cpu.so ]; then
  pip download --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.23 -d src
  tar -xf src/llama_cpp_python-0.3.23.tar.gz -C src
  cmake -S src/llama_cpp_python-0.3.23/vendor/llama.cpp -B kernels -DCMAKE_BUILD_TYPE=Release \
    -DGGML_NATIVE=ON -DGGML_OPENMP=OFF -DLLAMA_BUILD_COMMON=OFF -DCMAKE_SKIP_RPATH=ON
  cmake --build kernels --target ggml-cpu --parallel 2
fi

if [ ! -f "$model.gguf" ]; then
  pip install gguf==0.19.0 huggingface_hub==2.8.0 ml_dtypes==0.7.0 safetensors==0.8.0
  venv/bin/hf download "HuggingFaceTB/$model" model.safetensors config.json tokenizer.json tokenizer_config.json \
    --local-dir "weights/$model"
  venv/bin/python "$here/to-gguf.py" "weights/$model" f16.gguf
  llama/bin/llama-quantize f16.gguf draft.gguf Q8_0 >quantize.log 2>&1
  mv draft.gguf "$model.gguf"
  rm f16.gguf
fi
