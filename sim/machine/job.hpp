#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "input/form.hpp"

namespace overlapsim {

enum class MappingKind { automatic, linear, tile, order, random, file };
enum class MapFormat { fujitsu, blue_gene, slurm, cray };

extern const Names<MappingKind> mapping_names;
extern const Names<MapFormat> map_format_names;

/// One of Rubik's permutations of a box (Langer et al. 2012, section III).
struct Permutation {
  enum class Kind { tilt, zigzag, zorder };
  enum class Scope { tile, block };
  Kind kind = Kind::tilt;
  Scope within = Scope::tile;
  int axis = 0;
  int along = 1;
  int slope = 1;
  int stride = 1;
};

extern const Names<Permutation::Kind> permutation_names;

struct Mapping {
  MappingKind kind = MappingKind::automatic;
  Shape box;
  std::string order;       ///< Within a tile, as users spell it. T is the core.
  std::string tile_order;  ///< Of the tiles in the block.
  std::vector<Permutation> permutations;
  int seed = 1;
  std::filesystem::path file;
  std::filesystem::path hosts;
  MapFormat format = MapFormat::fujitsu;
};

/// Nodes of the block that the job does not get.
struct Holes {
  double share = 0;
  int seed = 1;
  std::vector<Shape> at;
};

struct Noise {
  double jitter = 0;
  double node_spread = 0;
  double detour_every = unlimited;
  double detour_length = 0;
  int seed = 1;

  bool varies_by_step() const { return jitter > 0 || detour_length > 0; }
  bool varies_by_rank() const { return varies_by_step() || node_spread > 0; }
};

enum class CollectiveModel { automatic, in_step, messages };

/// What a user asks of the batch system. 0 and empty stand for "choose".
struct Job {
  int nodes = 0;
  int ranks_per_node = 1;
  int threads = 0;
  Shape shape;
  Mapping mapping;
  Holes holes;
  std::optional<int> allocation_seed;
  Noise noise;
  CollectiveModel collectives = CollectiveModel::automatic;
};

/// Whether a mapping's text is an order such as "XYZT", and no kind.
bool is_axis_order(const std::string& text);

void declare_job(Form& form, Job& job);

}  // namespace overlapsim
