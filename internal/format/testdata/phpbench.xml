<?xml version="1.0"?>
<phpbench xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" version="1.7.0">
  <suite tag="" context="" date="2027-01-05T17:14:14+00:00" config-path="" uuid="1354c1916d3f5a0acb018b7266b39731aae998ff">
    <benchmark class="\Demo\SortBench">
      <subject name="benchHash">
        <executor name="remote">
          <parameter name="php_config" type="collection"/>
          <parameter name="safe_parameters" value="1" type="boolean"/>
          <parameter name="executor" value="remote" type="string"/>
        </executor>
        <variant sleep="0" output-time-unit="microseconds" output-time-precision="" output-mode="time" revs="100" warmup="0" retry-threshold="">
          <parameter-set name=""/>
          <iteration time-net="26" time-revs="100" time-avg="0.26" mem-peak="541256" mem-real="2097152" mem-final="484800" comp-z-value="1.3970013970021" comp-deviation="16.417910447761"/>
          <iteration time-net="20" time-revs="100" time-avg="0.2" mem-peak="541256" mem-real="2097152" mem-final="484800" comp-z-value="-0.88900088900133" comp-deviation="-10.44776119403"/>
          <iteration time-net="21" time-revs="100" time-avg="0.21" mem-peak="541256" mem-real="2097152" mem-final="484800" comp-z-value="-0.50800050800076" comp-deviation="-5.9701492537314"/>
          <stats max="0.26" mean="0.22333333333333" min="0.2" mode="0.20880626223092" rstdev="11.752250558227" stdev="0.026246692913373" sum="0.67" variance="0.00068888888888889"/>
        </variant>
      </subject>
      <subject name="benchSort">
        <executor name="remote">
          <parameter name="php_config" type="collection"/>
          <parameter name="safe_parameters" value="1" type="boolean"/>
          <parameter name="executor" value="remote" type="string"/>
        </executor>
        <variant sleep="0" output-time-unit="milliseconds" output-time-precision="6" output-mode="time" revs="10" warmup="0" retry-threshold="">
          <parameter-set name="small">
            <parameter name="n" value="10" type="integer"/>
          </parameter-set>
          <iteration time-net="18" time-revs="10" time-avg="1.8" mem-peak="541664" mem-real="2097152" mem-final="485584" comp-z-value="-1" comp-deviation="-5.2631578947368"/>
          <iteration time-net="20" time-revs="10" time-avg="2" mem-peak="541664" mem-real="2097152" mem-final="485584" comp-z-value="1" comp-deviation="5.2631578947368"/>
          <stats max="2" mean="1.9" min="1.8" mode="1.8998043052838" rstdev="5.2631578947368" stdev="0.1" sum="3.8" variance="0.01"/>
        </variant>
        <variant sleep="0" output-time-unit="milliseconds" output-time-precision="6" output-mode="time" revs="10" warmup="0" retry-threshold="">
          <parameter-set name="large list">
            <parameter name="n" value="10000" type="integer"/>
          </parameter-set>
          <iteration time-net="8088" time-revs="10" time-avg="808.8" mem-peak="1423416" mem-real="2097152" mem-final="485592" comp-z-value="1" comp-deviation="0.31627906976744"/>
          <iteration time-net="8037" time-revs="10" time-avg="803.7" mem-peak="1423416" mem-real="2097152" mem-final="485592" comp-z-value="-1" comp-deviation="-0.31627906976744"/>
          <stats max="808.8" mean="806.25" min="803.7" mode="806.25499021526" rstdev="0.31627906976744" stdev="2.55" sum="1612.5" variance="6.5024999999998"/>
        </variant>
      </subject>
      <subject name="benchRate">
        <executor name="remote">
          <parameter name="php_config" type="collection"/>
          <parameter name="safe_parameters" value="1" type="boolean"/>
          <parameter name="executor" value="remote" type="string"/>
        </executor>
        <variant sleep="0" output-time-unit="seconds" output-time-precision="6" output-mode="throughput" revs="100" warmup="0" retry-threshold="">
          <parameter-set name=""/>
          <iteration time-net="21" time-revs="100" time-avg="0.21" mem-peak="541256" mem-real="2097152" mem-final="484800" comp-z-value="-1" comp-deviation="-8.695652173913"/>
          <iteration time-net="25" time-revs="100" time-avg="0.25" mem-peak="541256" mem-real="2097152" mem-final="484800" comp-z-value="1" comp-deviation="8.6956521739131"/>
          <stats max="0.25" mean="0.23" min="0.21" mode="0.23" rstdev="8.695652173913" stdev="0.02" sum="0.46" variance="0.0004"/>
        </variant>
      </subject>
    </benchmark>
    <result key="time" class="PhpBench\Model\Result\TimeResult"/>
    <result key="mem" class="PhpBench\Model\Result\MemoryResult"/>
    <result key="comp" class="PhpBench\Model\Result\ComputedResult"/>
  </suite>
</phpbench>
