<?xml version="1.0" encoding="UTF-8"?>
<testResults version="1.2">
<httpSample t="51" it="0" lt="41" ct="0" ts="1799088669921" s="true" lb="home" rc="200" rm="OK" tn="Users 1-2" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/home</java.net.URL>
</httpSample>
<httpSample t="49" it="0" lt="39" ct="0" ts="1799088669923" s="true" lb="home" rc="200" rm="OK" tn="Users 1-1" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/home</java.net.URL>
</httpSample>
<httpSample t="32" it="0" lt="32" ct="0" ts="1799088670003" s="true" lb="search" rc="200" rm="OK" tn="Users 1-2" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/search</java.net.URL>
</httpSample>
<httpSample t="28" it="0" lt="28" ct="0" ts="1799088670008" s="true" lb="search" rc="200" rm="OK" tn="Users 1-1" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/search</java.net.URL>
</httpSample>
<httpSample t="21" it="0" lt="21" ct="0" ts="1799088670037" s="false" lb="broken" rc="500" rm="Internal Server Error" tn="Users 1-1" dt="text" by="488" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/broken</java.net.URL>
</httpSample>
<httpSample t="25" it="0" lt="24" ct="0" ts="1799088670036" s="false" lb="broken" rc="500" rm="Internal Server Error" tn="Users 1-2" dt="text" by="488" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/broken</java.net.URL>
</httpSample>
<httpSample t="8" it="0" lt="8" ct="0" ts="1799088670064" s="true" lb="home" rc="200" rm="OK" tn="Users 1-2" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/home</java.net.URL>
</httpSample>
<httpSample t="13" it="0" lt="11" ct="0" ts="1799088670062" s="true" lb="home" rc="200" rm="OK" tn="Users 1-1" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/home</java.net.URL>
</httpSample>
<httpSample t="20" it="0" lt="20" ct="0" ts="1799088670076" s="true" lb="search" rc="200" rm="OK" tn="Users 1-1" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/search</java.net.URL>
</httpSample>
<httpSample t="31" it="0" lt="31" ct="0" ts="1799088670073" s="true" lb="search" rc="200" rm="OK" tn="Users 1-2" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/search</java.net.URL>
</httpSample>
<httpSample t="5" it="0" lt="5" ct="0" ts="1799088670098" s="false" lb="broken" rc="500" rm="Internal Server Error" tn="Users 1-1" dt="text" by="488" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/broken</java.net.URL>
</httpSample>
<httpSample t="9" it="0" lt="9" ct="0" ts="1799088670105" s="false" lb="broken" rc="500" rm="Internal Server Error" tn="Users 1-2" dt="text" by="488" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/broken</java.net.URL>
</httpSample>
<httpSample t="6" it="0" lt="6" ct="0" ts="1799088670109" s="true" lb="home" rc="200" rm="OK" tn="Users 1-1" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/home</java.net.URL>
</httpSample>
<httpSample t="17" it="0" lt="17" ct="0" ts="1799088670114" s="true" lb="home" rc="200" rm="OK" tn="Users 1-2" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/home</java.net.URL>
</httpSample>
<httpSample t="26" it="0" lt="26" ct="0" ts="1799088670117" s="true" lb="search" rc="200" rm="OK" tn="Users 1-1" dt="text" by="469" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/search</java.net.URL>
</httpSample>
<httpSample t="16" it="0" lt="16" ct="0" ts="1799088670145" s="false" lb="broken" rc="500" rm="Internal Server Error" tn="Users 1-1" dt="text" by="488" sby="0" ng="2" na="2">
  <java.net.URL>http://127.0.0.1:18765/broken</java.net.URL>
</httpSample>
<httpSample t="40" it="0" lt="40" ct="0" ts="1799088670132" s="true" lb="search" rc="200" rm="OK" tn="Users 1-2" dt="text" by="469" sby="0" ng="1" na="1">
  <java.net.URL>http://127.0.0.1:18765/search</java.net.URL>
</httpSample>
<httpSample t="12" it="0" lt="12" ct="0" ts="1799088670173" s="false" lb="broken" rc="500" rm="Internal Server Error" tn="Users 1-2" dt="text" by="488" sby="0" ng="1" na="1">
  <java.net.URL>http://127.0.0.1:18765/broken</java.net.URL>
</httpSample>

</testResults>
