<?xml version="1.0"?>
<platform version="4.1">
  <cluster id="small" prefix="node" suffix="" radical="0-15" speed="20Gf" core="4" bw="10GBps" lat="1us"
           topology="FAT_TREE" topo_parameters="2;4,4;1,2;1,1"/>
</platform>
